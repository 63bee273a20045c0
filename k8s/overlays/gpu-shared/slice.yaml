apiVersion: apps/v1
kind: Deployment
metadata:
  name: text-runner
spec:
  template:
    spec:
      containers:
        - name: comity
          resources:
            limits:
              nvidia.com/gpu: null
              nvidia.com/gpu.shared: 1
