"""From one runner's output for one text to a detector's verdict.

A text in several languages comes in parts. Each is judged by the thresholds of the model that read
it, and one that no model could read by none.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from comity.api.detectors import DETECTORS, FLAGGING_LABELS, TONE_STEP
from comity.api.languages import PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.heads import GRAVE_KINDS
from comity.inference.model import ModelInfo, ModelOutput, SingleModelInfo


class Threshold(NamedTuple):
    """One detector's cut-off in each of a runner's models."""

    english: float
    multilingual: float = math.inf

    def of(self, part: ModelOutput) -> float:
        """That of the model which scored this part."""
        return self.multilingual if part.get("multilingual") else self.english

    def to_flag(self, part: ModelOutput) -> float:
        """The same, but out of reach where nothing was read."""
        warnings = part["warnings"]
        return math.inf if "no_prose" in warnings or UNSUPPORTED in warnings else self.of(part)


def thresholds_in_use(
    info: SingleModelInfo, overrides: Mapping[str, float], sensitivity: str = ""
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


def runner_thresholds(
    info: ModelInfo, overrides: Mapping[str, float], sensitivity: str = ""
) -> dict[str, Threshold]:
    """The same for both of a runner's models. The English one decides which detectors there are."""
    other = info.get("multilingual")
    others = thresholds_in_use(other, overrides, sensitivity) if other else {}
    return {
        name: Threshold(value, others.get(name, math.inf))
        for name, value in thresholds_in_use(info, overrides, sensitivity).items()
    }


def parts_of(output: ModelOutput) -> Sequence[ModelOutput]:
    """One for each model that scored some of the text."""
    return output.get("parts") or (output,)


def reaches(output: ModelOutput, head: str, threshold: Threshold) -> bool:
    """Whether any prose that a model could read reaches that model's threshold."""
    return any(part["scores"].get(head, 0) >= threshold.to_flag(part) for part in parts_of(output))


def is_unread(result: Mapping[str, Any]) -> bool:
    """Whether a `TextResult`'s scores may come from a language that no model covers.

    Nothing may act on them. A flag, though, always comes from a sentence that was read.
    """
    if not {UNSUPPORTED, PARTLY_UNSUPPORTED}.intersection(result["warnings"]):
        return False
    return all(result.get(n, {}).get("label") != label for n, label in FLAGGING_LABELS.items())


def verdict(
    name: str, output: ModelOutput, threshold: Threshold, confirmed: Collection[str] = ()
) -> dict[str, Any]:
    """`confirmed` holds those of `GRAVE_KINDS` whose own detector flags the text."""
    detector = DETECTORS[name]
    flagged = [part for part in parts_of(output) if reaches(part, detector.head, threshold)]
    answer: dict[str, Any] = {
        "label": detector.positive if flagged else detector.negative,
        "score": output["scores"].get(detector.head, 0.0),
    }
    if name == "toxicity":
        spans = sorted(span for part in flagged for span in part.get("spans", ()))
        answer["spans"] = [{"start": start, "end": end} for start, end in spans]
    elif name == "incivility":
        sentences = [
            sentence
            for part in parts_of(output)
            for sentence in _sentences(part, threshold.to_flag(part), confirmed)
        ]
        answer["sentences"] = sorted(sentences, key=itemgetter("start"))
        uncivil = (one for one in answer["sentences"] if one["label"] == "uncivil")
        worst: dict[str, Any] = max(uncivil, key=itemgetter("score"), default={})
        if "kind" in worst:
            answer["kind"] = worst["kind"]
    return answer


def severity(name: str, verdict: Mapping[str, Any]) -> tuple[bool, float]:
    """Orders a detector's verdicts. Text that was not read can score high, so labels go first."""
    return verdict["label"] == DETECTORS[name].positive, verdict["score"]


def has_grave_kind(output: ModelOutput, threshold: Threshold) -> bool:
    """Whether an uncivil sentence's likeliest kind is one that another detector must confirm."""
    return any(
        kind in GRAVE_KINDS and score >= threshold.to_flag(part)
        for part in parts_of(output)
        for _, _, score, kind in part.get("sentences", ())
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
        label = "uncivil" if score >= threshold else "civil"
        sentence = {"start": start, "end": end, "label": label, "score": score}
        sentences.append({**sentence, "kind": kind} if label == "uncivil" and kind else sentence)
    return sentences
