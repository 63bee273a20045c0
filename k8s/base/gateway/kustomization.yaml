apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -gateway
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: gateway
    includeSelectors: true
patches:
  - path: deployment.yaml
  - path: service.yaml
