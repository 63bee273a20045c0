"""The bundled models on the written suites, which need no download and which no model learned.

Each floor is a few cases under the figure in docs/accuracy.md or docs/languages.md.
"""

import pytest

from comity import Analyzer
from comity_training.evaluation.behaviour import evaluate_behaviour
from comity_training.evaluation.languages import evaluate_languages


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(device="cpu", threads=1)


@pytest.fixture(scope="module")
def english(analyzer):
    return {one.measure: one.estimate.value for one in evaluate_behaviour(analyzer, [])}


@pytest.mark.parametrize(
    ("measure", "floor"),
    [
        ("right", 0.91),
        ("flagged, kind insult", 0.95),
        ("flagged, kind severe", 0.95),
        ("flagged, kind threat", 0.8),
        ("flagged, kind hate", 0.92),
        ("right, kind disguised", 0.88),
        ("right, kind rudeness", 0.5),
        ("right, kind harmless_identity", 0.95),
        ("right, kind counter_speech", 0.87),
        ("right, kind firm_technical", 0.93),
        ("right, kind technical_words", 0.93),
        ("plain abuse and threats with toxicity over 0.8", 0.85),
    ],
)
def test_english_cases_stay_right(english, measure, floor):
    assert english[measure] >= floor


def test_abuse_is_told_from_the_rest_in_each_other_language(analyzer):
    figures = list(evaluate_languages(analyzer, None, None, behaviour=True))
    found = [one.estimate.value for one in figures if one.measure == "abuse flagged"]
    false = [one.estimate.value for one in figures if one.measure == "the rest flagged"]
    assert len(found) == len(false) == 10
    assert min(found) >= 0.8 and max(false) <= 0.05
