"""Thresholds and kinds, on model outputs that are written out here."""

from typing import get_type_hints

import pytest

from comity.api.detectors import DETECTORS
from comity.api.texts import TextResult
from comity.detectors.plan import Plan
from comity.errors import BadInput
from comity.heads import MODEL_HEADS
from comity.rpc import comity_pb2


def info(name, sensitivities=None, **thresholds):
    own = {"name": name, "version": name, "device": "cpu", "thresholds": thresholds}
    return own | ({"sensitivities": sensitivities} if sensitivities else {})


INFOS = {
    "tone": info("tone", tone_bearing=0.5, tone_step=0.1),
    "incivility": info("incivility", uncivil=0.5, uncivil_given_tone=0.5),
    "toxicity": info(
        "toxicity", {"precise": {"toxic": 0.9}, "sensitive": {"toxic": 0.3}}, toxic=0.6, threat=0.6
    ),
}


def output(model, text):
    """A text is its own scores: tone, incivility, likeliest kind, toxicity and threat."""
    tone, uncivil, kind, toxic, threat = text
    scores = {
        "tone": {"tone_bearing": tone},
        "incivility": {"uncivil": uncivil, "uncivil_given_tone": 0.7},
        "toxicity": {"toxic": toxic, "threat": threat},
    }
    sentences = {"sentences": [(0, 5, uncivil, kind)]}
    return {"scores": scores[model], "warnings": [], **(sentences if model == "incivility" else {})}


def follow(plan, texts):
    outputs, infos, steps = {}, {}, []
    while step := plan.next_step(texts, outputs, infos):
        steps.append({model: len(own) for model, own in step.items()})
        for model, own in step.items():
            outputs[model], infos[model] = [output(model, text) for text in own], INFOS[model]
    return plan.assemble(outputs, infos)["results"], steps


def test_every_detector_has_a_head_and_a_field_in_both_protocols():
    assert all(detector.head in MODEL_HEADS[detector.model] for detector in DETECTORS.values())
    assert DETECTORS.keys() <= get_type_hints(TextResult).keys()
    assert DETECTORS.keys() <= set(comity_pb2.TextResult.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize(
    ("options", "flagged"),
    [
        ({"sensitivity": "precise"}, 1),
        ({}, 2),
        ({"sensitivity": "sensitive"}, 3),
        ({"sensitivity": "precise", "thresholds": {"toxicity": 0.05}}, 4),
    ],
)
def test_a_sensitivity_chooses_the_thresholds_and_a_stated_one_wins(options, flagged):
    texts = [(1, 0, None, toxic, 0) for toxic in (0.1, 0.4, 0.7, 0.95)]
    results, _ = follow(Plan(["toxicity"], **options), texts)
    assert [result["toxicity"]["label"] for result in results].count("toxic") == flagged


def test_a_model_without_sensitivities_has_one_threshold_for_all():
    for sensitivity in ("precise", "sensitive"):
        texts = [(1, score, None, 0, 0) for score in (0.45, 0.55)]
        results, _ = follow(Plan(["incivility"], sensitivity=sensitivity), texts)
        assert [result["incivility"]["label"] for result in results] == ["civil", "uncivil"]


def test_an_unknown_sensitivity_is_refused():
    with pytest.raises(BadInput, match="precise, balanced, sensitive"):
        Plan(sensitivity="paranoid")


ACCUSED = [
    (0.0, 0.0, "threat", 0.0, 0.0),
    (1.0, 0.9, "irony", 0.0, 0.0),
    (1.0, 0.9, "threat", 0.9, 0.2),
    (1.0, 0.9, "threat", 0.9, 0.9),
    (1.0, 0.9, "identity_attack", 0.9, 0.9),
]


@pytest.mark.parametrize("tone_step", [True, False])
@pytest.mark.parametrize("detectors", [["incivility"], ["incivility", "toxicity"]])
def test_the_kind_comes_from_the_incivility_model_alone(detectors, tone_step):
    results, steps = follow(Plan(detectors, tone_step=tone_step), ACCUSED)
    kinds = [result["incivility"].get("kind") for result in results]
    assert kinds == [None, "irony", "threat", "threat", "identity_attack"]
    read = [step["toxicity"] for step in steps if "toxicity" in step]
    assert read == ([5] if "toxicity" in detectors else [])


def test_civility_given_tone_is_asked_of_every_text_and_changes_no_other_label():
    (result,), _ = follow(Plan(["tone", "incivility", "civility_given_tone"]), ACCUSED[:1])
    assert result["civility_given_tone"] == {"label": "uncivil", "score": 0.7}
    assert (result["tone"]["label"], result["incivility"]["label"]) == ("technical", "civil")
