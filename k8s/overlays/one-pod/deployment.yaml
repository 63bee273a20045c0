apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity-gateway
spec:
  template:
    spec:
      containers:
        - name: comity
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "4", memory: 1536Mi}
