apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
spec:
  template:
    spec:
      containers:
        - name: comity
          command: [python, -m, comity, serve, --runner, bots]
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {cpu: "2", memory: 768Mi}
