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
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "3", memory: 1536Mi}
