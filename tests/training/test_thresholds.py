import numpy as np
import pytest
from scipy.special import expit

from comity_training.encoder import thresholds
from comity_training.encoder.calibration import Decisions


def test_each_sensitivity_flags_its_share_of_ordinary_comments():
    ordinary = np.linspace(0, 0.9, 20_001)
    chosen = thresholds.by_sensitivity("uncivil", 0.3, ordinary)
    flagged = {name: (ordinary >= threshold).mean() for name, threshold in chosen.items()}
    assert chosen["sensitive"] == 0.3
    shares = thresholds.FLAGGED_SHARES["uncivil"]
    assert {name: flagged[name] for name in shares} == pytest.approx(shares, abs=0.001)
    assert flagged["precise"] < flagged["balanced"] <= 0.01


def test_no_sensitivity_goes_below_the_best_f1_or_switches_a_head_off():
    assert set(thresholds.by_sensitivity("toxic", 0.4, np.zeros(1000)).values()) == {0.4}
    assert thresholds.by_sensitivity("toxic", 0.4, np.ones(1000))["precise"] < 1


def test_platt_scaling_finds_the_true_chances():
    logits = np.linspace(-4, 4, 2000)
    targets = expit(2 * logits - 1)
    assert thresholds.platt(logits, targets)[:2] == pytest.approx((2, -1), abs=0.1)


def test_only_the_thresholds_that_differ_from_the_default_are_stored():
    decisions, chosen = Decisions(), {"precise": 0.9, "balanced": 0.5, "sensitive": 0.5}
    decisions.set("toxic", chosen)
    assert decisions.sensitivities == {"precise": {"toxic": 0.9}}
    assert decisions.of("toxic") == chosen
