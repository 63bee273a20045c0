apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: comity
  labels:
    app.kubernetes.io/name: comity
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: comity
  podMetricsEndpoints:
    - port: http
      interval: 15s
