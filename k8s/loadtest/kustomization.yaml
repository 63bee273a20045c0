apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: comity
resources:
  - job.yaml
images:
  - name: comity
    newTag: 0.2.0
