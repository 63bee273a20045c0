import shutil
from pathlib import Path

import pytest
import yaml

from tests.k8s.manifests import MANUAL, rules, rules_file
from tests.k8s.programs import output_of

CASES = sorted(Path(__file__).with_name("alert_cases").glob("*.yaml"))
ALERTS = {rule["alert"] for rule in rules() if "alert" in rule}


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_alerts_fire_when_they_should_and_only_then(cases, tmp_path):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules_file()))
    shutil.copy(cases, tmp_path)
    output_of("promtool", "check", "rules", "rules.yaml", cwd=tmp_path)
    assert "SUCCESS" in output_of("promtool", "test", "rules", cases.name, cwd=tmp_path)


def test_every_alert_has_a_case_in_which_it_fires():
    cases = [case for path in CASES for case in yaml.safe_load(path.read_text())["tests"]]
    checks = [check for case in cases for check in case.get("alert_rule_test", [])]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == ALERTS


def test_the_manual_says_what_to_do_for_every_alert():
    manual = MANUAL.read_text()
    assert {alert for alert in ALERTS if f"| `{alert}` |" not in manual} == set()
