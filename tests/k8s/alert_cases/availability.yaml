# Cases for `promtool test rules`. test_alerts.py puts the rules beside this file as rules.yaml.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy service, an idle one and callers' own mistakes raise nothing
    interval: 1m
    input_series:
      - {series: 'comity_requests_total{namespace="busy",status="200"}', values: 0+1000x30}
      - {series: 'comity_requests_total{namespace="busy",status="400"}', values: 0+500x30}
      - {series: 'comity_requests_total{namespace="busy",status="499"}', values: 0+500x30}
      - {series: 'comity_requests_total{namespace="busy",status="429"}', values: 0+10x30}
      - {series: 'comity_requests_total{namespace="busy",status="503"}', values: 0+10x30}
      - {series: 'comity_requests_total{namespace="idle",status="200"}', values: 0x30}
      - {series: 'comity_requests_total{namespace="idle",status="503"}', values: 0x30}
      - {series: 'comity_runner_up{namespace="busy",runner="tone"}', values: 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: errors of both protocols add up, and a short burst passes
    interval: 1m
    input_series:
      - {series: 'comity_requests_total{namespace="a",protocol="http",status="200"}', values: 0+95x30}
      - {series: 'comity_requests_total{namespace="a",protocol="http",status="500"}', values: 0+2x30}
      - {series: 'comity_requests_total{namespace="a",protocol="grpc",status="504"}', values: 0+3x30}
      - {series: 'comity_requests_total{namespace="burst",status="200"}', values: 0+100x30}
      - {series: 'comity_requests_total{namespace="burst",status="503"}', values: 0x10 90x20}
    alert_rule_test:
      - {alertname: ComityErrors, eval_time: 9m}
      - {alertname: ComityShedding, eval_time: 14m}
      - alertname: ComityErrors
        eval_time: 14m
        exp_alerts:
          - exp_labels: {namespace: a, severity: critical}
            exp_annotations: {summary: 5% of requests fail.}

  - name: shedding is not an error, and its alert ends when it does
    interval: 1m
    input_series:
      - {series: 'comity_requests_total{namespace="a",status="200"}', values: 0+80x30}
      - {series: 'comity_requests_total{namespace="a",status="429"}', values: 0+20x20 400x9}
    alert_rule_test:
      - {alertname: ComityErrors, eval_time: 15m}
      - alertname: ComityShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: a, severity: warning}
            exp_annotations: {summary: 20% of requests are refused for a full queue.}
      - {alertname: ComityShedding, eval_time: 28m}

  - name: a slow route is named, unless it waits for GitHub
    interval: 1m
    input_series:
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/analyze",le="2.5"}', values: 0+90x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/analyze",le="5.0"}', values: 0+100x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/analyze",le="+Inf"}', values: 0+100x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/tone",le="2.5"}', values: 0+96x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/tone",le="5.0"}', values: 0+100x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/tone",le="+Inf"}', values: 0+100x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/bots",le="2.5"}', values: 0x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/bots",le="5.0"}', values: 0+100x20}
      - {series: 'comity_request_duration_seconds_bucket{namespace="a",route="/v1/bots",le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - alertname: ComitySlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: a, route: /v1/analyze, severity: warning}
            exp_annotations: {summary: The p95 latency of /v1/analyze is 3.75s.}

  - name: a runner cut off from the gateway is down whatever it says itself, and a restart passes
    interval: 1m
    input_series:
      - {series: 'comity_runner_up{namespace="a",pod="gateway",runner="tone"}', values: 1 1 0x8}
      - {series: 'comity_runner_up{namespace="a",pod="tone",runner="tone"}', values: 1x10}
      - {series: 'comity_runner_up{namespace="a",pod="gateway",runner="bots"}', values: 1 1 1 1 1 0 1x4}
    alert_rule_test:
      - alertname: ComityRunnerDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {namespace: a, runner: tone, severity: critical}
            exp_annotations: {summary: The gateway cannot reach the tone runner.}

  - name: a namespace that loses all its gateways is named, and a replaced pod is not
    interval: 1m
    input_series:
      - {series: 'comity_requests_total{namespace="lost",pod="only"}', values: 0x5 stale}
      - {series: 'comity_requests_total{namespace="rolled",pod="old"}', values: 0x5 stale}
      - {series: 'comity_requests_total{namespace="rolled",pod="new"}', values: _x5 0x15}
    alert_rule_test:
      - alertname: ComityGatewayDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {namespace: lost, severity: critical}
            exp_annotations: {summary: No Comity gateway is being scraped.}

  - name: a gateway that was never scraped is down
    interval: 1m
    input_series:
      - {series: 'comity_runner_up{namespace="a",runner="tone"}', values: 1x10}
    alert_rule_test:
      - alertname: ComityGatewayDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No Comity gateway is being scraped.}
