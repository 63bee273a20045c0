# The three text runners as separate pods on slices of one GPU. Give time-slicing.yaml to
# NVIDIA's device plugin first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../gpu
patches:
  - path: slice.yaml
    target:
      kind: Deployment
      labelSelector: app.kubernetes.io/component in (tone, incivility, toxicity)
  # A second replica on the same GPU would add no capacity.
  - patch: |-
      - {op: replace, path: /spec/maxReplicas, value: 1}
    target:
      kind: HorizontalPodAutoscaler
      labelSelector: app.kubernetes.io/component in (tone, incivility, toxicity)
