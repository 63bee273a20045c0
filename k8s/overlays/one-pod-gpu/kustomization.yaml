# One pod whose three text runners share its one GPU. Needs no time-slicing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../one-pod
images:
  - name: comity-cuda
    newTag: 0.2.0
patches:
  - path: cuda.yaml
