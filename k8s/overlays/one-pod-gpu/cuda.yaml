apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity-gateway
spec:
  # With a single GPU the old pod has to go before the new one can start.
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    spec:
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: comity
          image: comity-cuda
          env:
            # Unlike `auto`, this stops start-up when CUDA cannot be used.
            - name: COMITY_DEVICE
              value: cuda
            - name: NVIDIA_DRIVER_CAPABILITIES
              value: compute,utility
            # GKE mounts the driver here, and leaves it to the container to look.
            - name: LD_LIBRARY_PATH
              value: /usr/local/nvidia/lib64:/usr/local/nvidia/lib
          # The memory is an allowance for the CUDA libraries, not a measurement.
          resources:
            requests: {memory: 3Gi}
            limits: {memory: 6Gi, nvidia.com/gpu: 1}
