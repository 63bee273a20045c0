apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -bots
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: bots
    includeSelectors: true
patches:
  - path: deployment.yaml
