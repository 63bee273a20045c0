# Values for the prometheus-adapter Helm chart, not a Kubernetes object.
rules:
  custom:
    - seriesQuery: comity_queue_tokens{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      # A queue fills and empties between scrapes, so one sample says little.
      metricsQuery: sum by (<<.GroupBy>>) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[2m]))
