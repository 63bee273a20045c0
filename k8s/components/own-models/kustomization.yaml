# Serves the models on the claim `comity-models`, one folder a model. Any that it lacks stay the
# bundled ones.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: volume.yaml
    target:
      kind: Deployment
      labelSelector: app.kubernetes.io/name=comity
