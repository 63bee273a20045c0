# Scales each runner on its queue as well as on CPU; the autoscaler follows whichever asks for
# more pods. Needs prometheus-adapter with the rule in adapter-values.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: queue-metric.yaml
    target:
      kind: HorizontalPodAutoscaler
      labelSelector: app.kubernetes.io/component in (tone, incivility, toxicity, bots)
