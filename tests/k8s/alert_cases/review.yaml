# Cases for `promtool test rules`. test_alerts.py puts the rules beside this file as rules.yaml.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: jobs that go on failing alert once for all gateways, and a short outage does not
    interval: 1m
    input_series:
      - {series: 'comity_jobs_failing{namespace="long",pod="a",kind="callback"}', values: 0 3x20}
      - {series: 'comity_jobs_failing{namespace="long",pod="b",kind="callback"}', values: 0 3x20}
      - {series: 'comity_jobs_failing{namespace="long",pod="a",kind="label"}', values: 0x21}
      - {series: 'comity_jobs_failing{namespace="short",pod="a",kind="callback"}', values: 0 9x5 0x15}
    alert_rule_test:
      - {alertname: ComityJobsFailing, eval_time: 6m}
      - alertname: ComityJobsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: long, kind: callback, severity: warning}
            exp_annotations:
              summary: 3 callback jobs keep failing.

  - name: a database that stays away alerts, and its restart does not
    interval: 1m
    input_series:
      - {series: 'comity_database_errors_total{namespace="down",pod="a"}', values: 0+60x10}
      - {series: 'comity_database_errors_total{namespace="restart",pod="a"}', values: 0 20x9}
    alert_rule_test:
      - {alertname: ComityDatabaseDown, eval_time: 3m}
      - alertname: ComityDatabaseDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {namespace: down, severity: critical}
            exp_annotations:
              summary: The database is not available, so webhooks are refused.
