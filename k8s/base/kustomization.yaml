# The gateway and the four runners, each a copy of server/ with its own command and resources.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: comity
resources:
  - common
  - gateway
  - tone
  - incivility
  - toxicity
  - bots
  - runners-policy.yaml
patches:
  - path: runner-urls.yaml
  - path: runner-key.yaml
    target:
      kind: Deployment
