apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -incivility
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: incivility
    includeSelectors: true
patches:
  - path: deployment.yaml
