# Runners check COMITY_RUNNER_KEY. This also keeps other pods from their probes and metrics.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: comity-runners
  labels:
    app.kubernetes.io/name: comity
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: comity
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [tone, incivility, toxicity, bots]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: comity
              app.kubernetes.io/component: gateway
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
      ports:
        - port: 3000
