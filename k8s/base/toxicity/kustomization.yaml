apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -toxicity
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: toxicity
    includeSelectors: true
patches:
  - path: deployment.yaml
