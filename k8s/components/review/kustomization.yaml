# Durable webhooks and the review queue: one PostgreSQL, and the gateways' settings for it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
namespace: comity
resources:
  - postgresql.yaml
  - postgresql-policy.yaml
configMapGenerator:
  # A site gives its own policy by patching this ConfigMap.
  - name: comity-policy
    files:
      - policy.toml
patches:
  - path: gateway.yaml
