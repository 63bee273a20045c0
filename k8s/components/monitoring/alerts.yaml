# `spec` is a plain Prometheus rules file. docs/kubernetes.md says what to do for each alert.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: comity
  labels:
    app.kubernetes.io/name: comity
spec:
  groups:
    - name: comity-availability
      rules:
        # Only a gateway exports this metric.
        - record: namespace:comity_gateway_scraped:group
          expr: group by (namespace) (comity_requests_total)

        - alert: ComityGatewayDown
          # The first half names a namespace that has lost its gateways, even while another one is
          # well. The second holds when no namespace has had one for a day.
          expr: |
            last_over_time(namespace:comity_gateway_scraped:group[1d])
              unless namespace:comity_gateway_scraped:group
            or absent_over_time(namespace:comity_gateway_scraped:group[1d])
          for: 3m
          labels:
            severity: critical
          annotations:
            summary: No Comity gateway is being scraped.

        - alert: ComityRunnerDown
          # `min`, because a runner that no gateway can reach still reports itself up.
          expr: min by (namespace, runner) (comity_runner_up) == 0
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: The gateway cannot reach the {{ $labels.runner }} runner.

        - alert: ComityErrors
          expr: |
            sum by (namespace) (rate(comity_requests_total{status=~"5.."}[5m]))
              / sum by (namespace) (rate(comity_requests_total[5m])) > 0.01
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: "{{ $value | humanizePercentage }} of requests fail."

        - alert: ComityShedding
          expr: |
            sum by (namespace) (rate(comity_requests_total{status="429"}[5m]))
              / sum by (namespace) (rate(comity_requests_total[5m])) > 0.01
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value | humanizePercentage }} of requests are refused for a full queue."

        - alert: ComitySlow
          # Account look-ups wait for GitHub, which is not this service's latency.
          expr: |
            histogram_quantile(0.95, sum by (namespace, route, le) (
              rate(comity_request_duration_seconds_bucket{route!="/v1/bots"}[5m])
            )) > 2.5
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: The p95 latency of {{ $labels.route }} is {{ $value | humanizeDuration }}.

    - name: comity-review
      rules:
        - alert: ComityJobsFailing
          # `max`, because every gateway counts the same database.
          expr: max by (namespace, kind) (comity_jobs_failing) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} {{ $labels.kind }} jobs keep failing."

        - alert: ComityDatabaseDown
          # A gateway looks for jobs every second, so this fires even with no traffic.
          expr: sum by (namespace) (rate(comity_database_errors_total[2m])) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: The database is not available, so webhooks are refused.

    - name: comity-labels
      interval: 5m
      rules:
        - record: namespace_detector:comity_flagged_share:1h
          expr: |
            sum by (namespace, detector) (
              rate(comity_labels_total{label=~"uncivil|toxic|discriminatory"}[1h])
            ) / sum by (namespace, detector) (rate(comity_labels_total[1h]))

        - record: namespace_detector:comity_flagged_share:day_before
          expr: |
            sum by (namespace, detector) (
              rate(comity_labels_total{label=~"uncivil|toxic|discriminatory"}[1d] offset 1h)
            ) / (sum by (namespace, detector) (rate(comity_labels_total[1d] offset 1h)) > 0)

        - alert: ComityFlaggedShareShift
          # Doubled or halved, by more than a percentage point, over enough texts to rule out chance.
          expr: |
            (
              namespace_detector:comity_flagged_share:1h
                > 2 * namespace_detector:comity_flagged_share:day_before
              or namespace_detector:comity_flagged_share:1h
                < namespace_detector:comity_flagged_share:day_before / 2
            )
            and abs(
              namespace_detector:comity_flagged_share:1h
                - namespace_detector:comity_flagged_share:day_before
            ) > 0.01
            and sum by (namespace, detector) (increase(comity_labels_total[1h])) > 500
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: >-
              The {{ $labels.detector }} detector now flags {{ $value | humanizePercentage }}
              of texts, far from the day before.
