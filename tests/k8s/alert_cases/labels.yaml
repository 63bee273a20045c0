# Cases for `promtool test rules`. test_alerts.py puts the rules beside this file as rules.yaml.
rule_files: [rules.yaml]
evaluation_interval: 10m
tests:
  - name: the flagged share alerts when it jumps or collapses, not with traffic or on few texts
    interval: 5m
    # A steady day, then three changed hours.
    input_series:
      - {series: 'comity_labels_total{namespace="jump",detector="toxicity",label="toxic"}', values: 0+4x287 1152+20x36}
      - {series: 'comity_labels_total{namespace="jump",detector="toxicity",label="not_toxic"}', values: 0+96x287 27648+80x36}
      - {series: 'comity_labels_total{namespace="collapse",detector="incivility",label="uncivil"}', values: 0+4x287 1152x36}
      - {series: 'comity_labels_total{namespace="collapse",detector="incivility",label="civil"}', values: 0+96x287 27648+100x36}
      - {series: 'comity_labels_total{namespace="busier",detector="toxicity",label="toxic"}', values: 0+4x287 1152+40x36}
      - {series: 'comity_labels_total{namespace="busier",detector="toxicity",label="not_toxic"}', values: 0+96x287 27648+960x36}
      - {series: 'comity_labels_total{namespace="few",detector="toxicity",label="toxic"}', values: 0+1x287 288+5x36}
      - {series: 'comity_labels_total{namespace="few",detector="toxicity",label="not_toxic"}', values: 0+19x287 5472+15x36}
      - {series: 'comity_labels_total{namespace="rare",detector="toxicity",label="toxic"}', values: 0+1x287 288+5x36}
      - {series: 'comity_labels_total{namespace="rare",detector="toxicity",label="not_toxic"}', values: 0+999x287 287712+995x36}
      - {series: 'comity_labels_total{namespace="new",detector="toxicity",label="toxic"}', values: _x288 0+20x36}
      - {series: 'comity_labels_total{namespace="new",detector="toxicity",label="not_toxic"}', values: _x288 0+80x36}
    alert_rule_test:
      - {alertname: ComityFlaggedShareShift, eval_time: 24h}
      - alertname: ComityFlaggedShareShift
        eval_time: 26h
        exp_alerts:
          - exp_labels: {namespace: jump, detector: toxicity, severity: warning}
            exp_annotations:
              summary: The toxicity detector now flags 20% of texts, far from the day before.
          - exp_labels: {namespace: collapse, detector: incivility, severity: warning}
            exp_annotations:
              summary: The incivility detector now flags 0% of texts, far from the day before.
