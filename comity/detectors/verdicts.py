"""From one model's output for one text to a detector's verdict."""

from collections.abc import Collection, Mapping
from operator import itemgetter
from typing import Any

from comity.api.detectors import DETECTORS, TONE_STEP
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


def verdict(
    name: str, output: ModelOutput, threshold: float, confirmed: Collection[str] = ()
) -> dict[str, Any]:
    """`confirmed` holds those of `GRAVE_KINDS` whose own detector flags the text."""
    detector = DETECTORS[name]
    score = output["scores"][detector.head]
    found = score >= threshold and "no_prose" not in output["warnings"]
    answer: dict[str, Any] = {
        "label": detector.positive if found else detector.negative,
        "score": score,
    }
    if name == "toxicity":
        spans = output.get("spans", []) if found else []
        answer["spans"] = [{"start": start, "end": end} for start, end in spans]
    elif name == "incivility":
        answer["sentences"] = _sentences(output, threshold, confirmed)
        worst: dict[str, Any] = max(answer["sentences"], key=itemgetter("score"), default={})
        if found and "kind" in worst:
            answer["kind"] = worst["kind"]
    return answer


def has_grave_kind(output: ModelOutput, threshold: float) -> bool:
    """Whether an uncivil sentence's likeliest kind is one that another detector must confirm."""
    sentences = output.get("sentences", [])
    return any(score >= threshold and kind in GRAVE_KINDS for _, _, score, kind in sentences)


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
        label = "uncivil" if score >= threshold else "civil"
        sentence = {"start": start, "end": end, "label": label, "score": score}
        sentences.append({**sentence, "kind": kind} if label == "uncivil" and kind else sentence)
    return sentences
