# The database holds the text of flagged posts, and only the gateways may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: comity-postgresql
  labels:
    app.kubernetes.io/name: comity-postgresql
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: comity-postgresql
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: comity
              app.kubernetes.io/component: gateway
      ports:
        - port: 5432
