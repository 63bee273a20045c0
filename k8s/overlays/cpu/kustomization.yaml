# Five Deployments on CPU nodes, each with two or more replicas.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
images:
  - name: comity
    newTag: 0.2.0
configMapGenerator:
  - name: comity-settings
    namespace: comity
    behavior: merge
    literals:
      - COMITY_DEVICE=cpu
