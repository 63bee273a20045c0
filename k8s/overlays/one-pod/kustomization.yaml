# The gateway and all four runners in one process, for a small site or a trial.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: comity
resources:
  - ../../base/common
  - ../../base/gateway
images:
  - name: comity
    newTag: 0.2.0
configMapGenerator:
  - name: comity-settings
    behavior: merge
    literals:
      - COMITY_DEVICE=cpu
      - COMITY_THREADS=2
patches:
  - path: deployment.yaml
  - patch: |-
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 1}
    target:
      kind: HorizontalPodAutoscaler
