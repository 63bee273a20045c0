apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - gateway-policy.yaml
  - grpc-service.yaml
configMapGenerator:
  # Every container reads these. The generated name holds a hash, so a change rolls the pods.
  - name: comity-settings
    literals:
      - COMITY_HOST=0.0.0.0
      - COMITY_LOG_FORMAT=json
      - COMITY_ACCESS_LOG=true
      # A pod scores one batch at a time; capacity comes from replicas.
      - COMITY_THREADS=1
      # After SIGTERM, connections keep arriving until every node has seen that the pod is leaving.
      - COMITY_DRAIN_DELAY_S=5
      # As long as a request's deadline, so a rollout cuts none short.
      - COMITY_DRAIN_TIMEOUT_S=300
      - BENTOML_DO_NOT_TRACK=true
