# Anyone may reach the gateway's two ports: it checks API keys itself.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: comity-gateway
  labels:
    app.kubernetes.io/name: comity
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: comity
      app.kubernetes.io/component: gateway
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 3000
        - port: 50051
