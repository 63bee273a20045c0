apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: comity
spec:
  # Unlike `minAvailable: 1`, this never blocks a node drain when there is a single replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {}
