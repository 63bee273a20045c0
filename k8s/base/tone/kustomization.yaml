apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -tone
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: tone
    includeSelectors: true
patches:
  - path: deployment.yaml
