import math

import numpy as np
import pytest
from sklearn import metrics as reference

from comity_training import metrics


@pytest.mark.parametrize("seed", range(3))
def test_measures_equal_scikit_learns(seed):
    generator = np.random.default_rng(seed)
    labels = (generator.random(200) < 0.3).astype(int)
    scores = np.round(generator.random(200) * 0.7 + labels * 0.3, 1)
    decisions = scores >= 0.5

    pairs = [
        (metrics.precision, reference.precision_score(labels, decisions)),
        (metrics.recall, reference.recall_score(labels, decisions)),
        (metrics.accuracy, reference.accuracy_score(labels, decisions)),
        (metrics.f1, reference.f1_score(labels, decisions)),
        (metrics.macro_f1, reference.f1_score(labels, decisions, average="macro")),
        (metrics.weighted_f1, reference.f1_score(labels, decisions, average="weighted")),
        (metrics.nmcc, (reference.matthews_corrcoef(labels, decisions) + 1) / 2),
    ]
    for measure, expected in pairs:
        assert measure(labels, decisions) == pytest.approx(expected)
    assert metrics.auc(labels, scores) == pytest.approx(reference.roc_auc_score(labels, scores))


def test_an_absent_class_gives_chance_or_no_value():
    assert metrics.f1([0, 0], [0, 0]) == 0
    assert metrics.nmcc([0, 1], [1, 1]) == 0.5
    assert math.isnan(metrics.auc([1, 1], [0.2, 0.9]))


def test_calibration_error_is_the_gap_between_score_and_rate():
    labels = [1, 0, 0, 0, 1, 1]
    assert metrics.calibration_error(labels, [0.25] * 4 + [1.0] * 2) == 0
    assert metrics.calibration_error(labels, [0.55] * 4 + [1.0] * 2) == pytest.approx(0.2)


def test_copies_narrow_an_interval_only_if_they_are_not_grouped():
    generator = np.random.default_rng(0)
    labels, decisions = generator.integers(2, size=(2, 50))
    copies = np.repeat(labels, 16), np.repeat(decisions, 16)

    plain = metrics.bootstrap(metrics.accuracy, labels, decisions)
    grouped = metrics.bootstrap(metrics.accuracy, *copies, np.repeat(range(50), 16).tolist())
    ungrouped = metrics.bootstrap(metrics.accuracy, *copies)

    assert grouped == pytest.approx(plain)
    assert plain.low < ungrouped.low < plain.value < ungrouped.high < plain.high
