# Durable webhooks and the review queue: one PostgreSQL, and the gateways' settings for it.
# To back it up: kubectl -n comity exec comity-postgresql-0 -- pg_dump -U comity > backup.sql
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
