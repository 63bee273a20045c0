"""`flagged`, `severity`, `assessed` and `quoted_abuse`, on hand-made model outputs."""

import pytest

from comity.api.texts import worst_first
from comity.detectors.merging import merge_results
from comity.detectors.plan import Plan

THRESHOLDS = {
    "tone": {"tone_bearing": 0.5, "tone_step": 0.1},
    "incivility": {"uncivil": 0.5},
    "toxicity": {"toxic": 0.5},
}
GRADED = ("incivility", "toxicity", "multilingual")


def text(tone=0.9, uncivil=0.0, severity=0.0, toxic=0.0, step=None, sentences=None, **more):
    """Each model's output for one text."""
    shared = {"warnings": [], **more}
    outputs = {
        "tone": {"scores": {"tone_bearing": tone} | ({} if step is None else {"tone_step": step})},
        "incivility": {
            "scores": {"uncivil": uncivil, "severity": severity},
            "sentences": sentences or [(0, 5, uncivil, "insult")],
        },
        "toxicity": {"scores": {"toxic": toxic}, "spans": [(1, 3)]},
    }
    for name, output in outputs.items():
        output |= shared
        for key in shared.keys() & {"quoted", "parts"}:
            output[key] = [inner[name] for inner in shared[key]]
    return outputs


def judge(one, graded=GRADED, **options):
    plan, outputs, infos = Plan(**options), {}, {}
    while step := plan.next_step([one], outputs, infos):
        for name, wanted in step.items():
            info = {"name": name, "version": name, "thresholds": THRESHOLDS[name]}
            other = info | {"graded": "multilingual" in graded}
            infos[name] = info | {"graded": name in graded, "multilingual": other}
            outputs[name] = [own[name] for own in wanted]
    return plan.assemble(outputs, infos)["results"][0]


def verdict(result):
    return result["flagged"], result["severity"]


SWEARING = {"uncivil": 0.1, "severity": 1.2, "toxic": 0.98}
THREAT = {"uncivil": 0.9, "severity": 4.7, "toxic": 0.6}


def test_with_grades_abuse_is_flagged_and_swearing_at_nobody_is_not():
    assert verdict(judge(text(**THREAT))) == (True, 4.7)
    assert verdict(judge(text(**SWEARING))) == (False, 1.2)
    assert judge(text(**SWEARING))["toxicity"]["label"] == "toxic"
    assert verdict(judge(text(**THREAT), thresholds={"incivility": 0.95})) == (False, 4.7)


@pytest.mark.parametrize("graded", [(), ("incivility",), ("toxicity",)])
def test_the_verdicts_of_a_model_without_grades_still_count(graded):
    assert verdict(judge(text(**SWEARING), graded)) == (True, 3.0)
    assert verdict(judge(text(**THREAT), graded)) == (True, 3.0)
    assert verdict(judge(text(severity=2.0), graded)) == (False, 0.0)


def test_a_multilingual_model_without_grades_changes_only_the_texts_that_it_reads():
    graded = ("incivility", "toxicity")
    assert verdict(judge(text(**SWEARING, multilingual=True), graded)) == (True, 3.0)
    assert verdict(judge(text(**SWEARING, multilingual=True))) == (False, 1.2)
    assert verdict(judge(text(**SWEARING), graded)) == (False, 1.2)


def test_flagged_comes_only_with_incivility():
    result = judge(text(**THREAT), detectors=["toxicity"])
    assert list(result) == ["assessed", "toxicity", "language", "warnings"]


@pytest.mark.parametrize("warning", ["no_prose", "unsupported_language"])
@pytest.mark.parametrize("tone_step", [True, False])
def test_a_text_that_was_not_read_is_not_assessed_at_any_threshold(warning, tone_step):
    lowest = dict.fromkeys(THRESHOLDS, 0.0)
    result = judge(text(**THREAT, warnings=[warning]), thresholds=lowest, tone_step=tone_step)
    assert result == {
        "assessed": False,
        "flagged": False,
        "severity": 0.0,
        "tone": {"label": "technical", "score": 0.0},
        "incivility": {"label": "civil", "score": 0.0, "sentences": []},
        "toxicity": {"label": "not_toxic", "score": 0.0, "spans": []},
        "language": "en",
        "warnings": [warning],
    }


def test_only_the_parts_that_were_read_give_scores():
    parts = [text(uncivil=0.2, severity=0.5), text(**THREAT, warnings=["unsupported_language"])]
    result = judge(text(**THREAT, parts=parts, warnings=["partly_unsupported_language"]))
    assert (result["assessed"], *verdict(result)) == (True, False, 0.5)
    assert result["incivility"]["score"] == 0.2


def test_the_tone_step_uses_its_own_head_where_there_is_one():
    assert judge(text(**THREAT, tone=0.01, step=0.2))["flagged"]
    assert verdict(judge(text(**THREAT, tone=0.9, step=0.05))) == (False, 0.0)
    assert not judge(text(**THREAT, tone=0.01))["flagged"]


@pytest.mark.parametrize("threshold", [0.0, 0.05, 0.3])
def test_a_flagged_text_has_a_marked_sentence_at_any_threshold(threshold):
    sentences = [(0, 5, 0.01, "irony"), (6, 9, 0.02, "mocking")]
    result = judge(text(uncivil=0.3, sentences=sentences), thresholds={"incivility": threshold})
    marked = {"start": 6, "end": 9, "label": "uncivil", "score": 0.3, "kind": "mocking"}
    assert result["flagged"]
    assert marked in result["incivility"]["sentences"]


@pytest.mark.parametrize("own", [{"tone": 0.0}, {"warnings": ["no_prose"]}])
def test_quoted_abuse_is_pointed_out_and_not_held_against_the_author(own):
    sentences = [(2, 8, 0.1, None), (9, 20, 0.9, "threat")]
    result = judge(text(**own, quoted=[text(**SWEARING), text(**THREAT, sentences=sentences)]))
    assert verdict(result) == (False, 0.0)
    assert result["warnings"] == [*own.get("warnings", []), "quoted_abuse"]
    assert result["quoted_spans"] == [{"start": 9, "end": 20}]


def test_quoted_swearing_is_a_warning_only_where_toxicity_decides():
    quoting = text(quoted=[text(**SWEARING)])
    assert judge(quoting)["warnings"] == []
    assert judge(quoting, detectors=["toxicity"])["quoted_spans"] == [{"start": 1, "end": 3}]
    assert judge(quoting, graded=())["warnings"] == ["quoted_abuse"]


@pytest.mark.parametrize("graded", [GRADED, ()])
def test_the_worst_text_and_the_worst_thread_come_first(graded):
    calm, swearing, threat = (judge(text(**own), graded) for own in ({}, SWEARING, THREAT))
    assert sorted([calm, swearing, threat], key=worst_first) == [threat, swearing, calm]
    threads = [
        {"messages": []},
        {"messages": [{"bot": True}, *[{"analysis": swearing}] * 9]},
        {"messages": [{"analysis": calm}], "title": {"analysis": threat}},
    ]
    assert sorted(threads, key=worst_first) == threads[::-1]


def test_the_worst_piece_of_a_long_text_decides_and_no_warning_is_lost():
    pieces = [
        text(**SWEARING),
        text(warnings=["no_prose"], quoted=[text(**THREAT)]),
        text(warnings=["unsupported_language"]),
        text(**THREAT),
    ]
    results = list(map(judge, pieces))
    merged = merge_results(results)
    assert (merged["assessed"], *verdict(merged)) == (True, True, 4.7)
    assert merged["warnings"] == ["partly_unsupported_language", "quoted_abuse"]
    assert merged["quoted_spans"] == [{"start": 0, "end": 5}]
    assert not merge_results(results[1:3])["assessed"]
    assert merge_results(results[:1]) == results[0]
