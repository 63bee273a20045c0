# A GPU for each text runner. The gateway and the bots runner stay on CPU nodes and the CPU image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../cpu
images:
  - name: comity-cuda
    newTag: 0.2.0
patches:
  - path: cuda.yaml
    target:
      kind: Deployment
      labelSelector: app.kubernetes.io/component in (tone, incivility, toxicity)
  - patch: |-
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 4}
    target:
      kind: HorizontalPodAutoscaler
      labelSelector: app.kubernetes.io/component in (tone, incivility, toxicity)
