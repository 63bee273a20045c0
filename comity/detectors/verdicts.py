"""From one model's output for one text to a detector's verdict."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from operator import itemgetter
from typing import Any

from comity.api.detectors import DETECTORS, FLAGGING_LABELS, TONE_STEP
from comity.api.languages import ENGLISH, PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.heads import GRAVE_KINDS
from comity.inference.model import ModelInfo, ModelOutput


def thresholds_in_use(
    info: ModelInfo, overrides: Mapping[str, float], sensitivity: str = ""
) -> dict[str, float]:
    """A model's thresholds under their public names: those of `sensitivity`, then `overrides`."""
    by_head = info["thresholds"] | info.get("sensitivities", {}).get(sensitivity, {})
    own = {
        name: by_head[detector.head]
        for name, detector in DETECTORS.items()
        if detector.model == info["name"] and detector.head in by_head
    }
    if "tone" in own:
        # Whatever is called tone-bearing passes the tone step.
        step = by_head.get(TONE_STEP, own["tone"])
        own[TONE_STEP] = min(step, overrides.get("tone", own["tone"]))
    return {name: overrides.get(name, value) for name, value in own.items()}


def in_stated_language(output: ModelOutput, language: str) -> ModelOutput:
    """The output once the caller's word has replaced what was detected."""
    stated = output.copy()
    stated["language"] = language
    stated.pop("unread", None)
    stated.pop("read_scores", None)
    if "no_prose" not in output["warnings"]:
        stated["warnings"] = [] if language == ENGLISH else [UNSUPPORTED]
    return stated


def reaches(output: ModelOutput, head: str, threshold: float) -> bool:
    """Whether the prose that the model could read reaches the threshold."""
    if "no_prose" in output["warnings"] or UNSUPPORTED in output["warnings"]:
        return False
    return output.get("read_scores", output["scores"])[head] >= threshold


def is_unread(result: Mapping[str, Any]) -> bool:
    """Whether a `TextResult`'s scores may come from a language that no model covers.

    Nothing may act on them. A flag, though, always comes from a sentence that was read.
    """
    if not {UNSUPPORTED, PARTLY_UNSUPPORTED}.intersection(result["warnings"]):
        return False
    return all(result.get(n, {}).get("label") != label for n, label in FLAGGING_LABELS.items())


def verdict(
    name: str, output: ModelOutput, threshold: float, confirmed: Collection[str] = ()
) -> dict[str, Any]:
    """`confirmed` holds those of `GRAVE_KINDS` whose own detector flags the text."""
    detector = DETECTORS[name]
    score = output["scores"][detector.head]
    found = reaches(output, detector.head, threshold)
    answer: dict[str, Any] = {
        "label": detector.positive if found else detector.negative,
        "score": score,
    }
    if name == "toxicity":
        spans = output.get("spans", []) if found else []
        answer["spans"] = [
            {"start": start, "end": end} for start, end in spans if _was_read(output, start)
        ]
    elif name == "incivility":
        answer["sentences"] = _sentences(output, threshold, confirmed)
        uncivil = (one for one in answer["sentences"] if one["label"] == "uncivil")
        worst: dict[str, Any] = max(uncivil, key=itemgetter("score"), default={})
        if found and "kind" in worst:
            answer["kind"] = worst["kind"]
    return answer


def severity(name: str, verdict: Mapping[str, Any]) -> tuple[bool, float]:
    """Orders a detector's verdicts. Text that was not read can score high, so labels go first."""
    return verdict["label"] == DETECTORS[name].positive, verdict["score"]


def has_grave_kind(output: ModelOutput, threshold: float) -> bool:
    """Whether an uncivil sentence's likeliest kind is one that another detector must confirm."""
    sentences = output.get("sentences", [])
    return any(score >= threshold and kind in GRAVE_KINDS for _, _, score, kind in sentences)


def _was_read(output: ModelOutput, position: int) -> bool:
    unread = output.get("unread", [])
    before = bisect_right(unread, position, key=itemgetter(0))
    return UNSUPPORTED not in output["warnings"] and not (
        before and position < unread[before - 1][1]
    )


def _sentences(
    output: ModelOutput, threshold: float, confirmed: Collection[str]
) -> list[dict[str, Any]]:
    milder = iter(output.get("milder_kinds", []))
    sentences = []
    for start, end, score, kind in output.get("sentences", []):
        if kind in GRAVE_KINDS:
            # A runner of an earlier release sends no milder kind.
            substitute = next(milder, "insult")
            kind = kind if kind in confirmed else substitute
        label = "uncivil" if score >= threshold and _was_read(output, start) else "civil"
        sentence = {"start": start, "end": end, "label": label, "score": score}
        sentences.append({**sentence, "kind": kind} if label == "uncivil" and kind else sentence)
    return sentences
