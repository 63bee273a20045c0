- op: add
  path: /spec/metrics/-
  value:
    type: Pods
    pods:
      metric:
        name: comity_queue_tokens
      target:
        type: AverageValue
        averageValue: "8192"
