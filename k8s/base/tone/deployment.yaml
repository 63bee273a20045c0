apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
spec:
  template:
    spec:
      containers:
        - name: comity
          command: [python, -m, comity, serve, --runner, tone]
          resources:
            requests: {cpu: 500m, memory: 448Mi}
            limits: {cpu: "2", memory: 768Mi}
