apiVersion: apps/v1
kind: Deployment
metadata:
  name: text-runner
spec:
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
            # One batch is tokenized while another is on the GPU.
            - name: COMITY_THREADS
              value: "2"
            - name: NVIDIA_DRIVER_CAPABILITIES
              value: compute,utility
            # GKE mounts the driver here, and leaves it to the container to look.
            - name: LD_LIBRARY_PATH
              value: /usr/local/nvidia/lib64:/usr/local/nvidia/lib
          # The memory is an allowance for the CUDA libraries, not a measurement.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi, nvidia.com/gpu: 1}
