# Configuration for NVIDIA's device plugin, not a Kubernetes object.
version: v1
sharing:
  timeSlicing:
    # Advertises nvidia.com/gpu.shared, so no pod gets a slice when it asked for a whole GPU.
    renameByDefault: true
    resources:
      - name: nvidia.com/gpu
        # Three runners, and a spare slice on which a rollout starts each new pod.
        replicas: 4
