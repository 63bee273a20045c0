"""From one runner's output for one text to a detector's verdict.

A text in several languages comes in parts. Each is judged by the thresholds of the model that read
it. A part that no model could read has no say in any label or score.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from comity.api.detectors import DETECTORS, TONE_STEP
from comity.api.languages import NO_PROSE, UNSUPPORTED
from comity.api.texts import Span
from comity.inference.model import ModelInfo, ModelOutput, SingleModelInfo


class Threshold(NamedTuple):
    """One detector's cut-off in each of a runner's models."""

    english: float
    multilingual: float = math.inf

    def of(self, part: ModelOutput) -> float:
        """That of the model which scored this part."""
        return self.multilingual if part.get("multilingual") else self.english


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
    """One part for each model that read some of the text; none if nothing could be read."""
    parts = output.get("parts") or (output,)
    return [p for p in parts if NO_PROSE not in p["warnings"] and UNSUPPORTED not in p["warnings"]]


def quoted_parts_of(output: ModelOutput) -> Sequence[ModelOutput]:
    """The same for the text's quotations and code."""
    return [part for quoted in output.get("quoted", ()) for part in parts_of(quoted)]


def score_of(output: ModelOutput, head: str) -> float:
    """The highest score of any part that was read."""
    return max((part["scores"].get(head, 0.0) for part in parts_of(output)), default=0.0)


def is_graded(output: ModelOutput, info: ModelInfo) -> bool:
    """Whether each of a runner's models that read some of the text has grades."""
    other = info.get("multilingual", info)
    parts = (*parts_of(output), *quoted_parts_of(output))
    return all((other if part.get("multilingual") else info).get("graded") for part in parts)


def verdict(name: str, output: ModelOutput, threshold: Threshold) -> dict[str, Any]:
    """One detector's label and score, with the sentences or spans that are to blame."""
    detector = DETECTORS[name]
    reaching = _reaching(parts_of(output), detector.head, threshold)
    answer: dict[str, Any] = {
        "label": detector.positive if reaching else detector.negative,
        "score": score_of(output, detector.head),
    }
    if name == "toxicity":
        answer["spans"] = _in_order(span for part in reaching for span in part.get("spans", ()))
    elif name == "incivility":
        sentences = (one for p in parts_of(output) for one in _sentences(p, threshold.of(p)))
        answer["sentences"] = _once_each(sentences)
        uncivil = (one for one in answer["sentences"] if one["label"] == "uncivil")
        worst: dict[str, Any] = max(uncivil, key=itemgetter("score"), default={})
        if "kind" in worst:
            answer["kind"] = worst["kind"]
    return answer


def quoted_abuse(name: str, output: ModelOutput, threshold: Threshold) -> list[Span] | None:
    """Where the text's quotations and code reach a detector's threshold; None if they do not."""
    reaching = _reaching(quoted_parts_of(output), DETECTORS[name].head, threshold)
    spans = [span for part in reaching for span in part.get("spans", ())]
    for part in reaching:
        sentences = _sentences(part, threshold.of(part))
        spans += [(one["start"], one["end"]) for one in sentences if one["label"] == "uncivil"]
    return _in_order(spans) if reaching else None


def _reaching(parts: Sequence[ModelOutput], head: str, threshold: Threshold) -> list[ModelOutput]:
    return [part for part in parts if part["scores"].get(head, 0.0) >= threshold.of(part)]


def _in_order(spans: Iterable[Sequence[int]]) -> list[Span]:
    """Two models may have marked the same words, so spans that overlap are joined."""
    joined: list[Span] = []
    for start, end in sorted(map(tuple, spans)):
        if joined and start < joined[-1]["end"]:
            joined[-1]["end"] = max(joined[-1]["end"], end)
        else:
            joined.append({"start": start, "end": end})
    return joined


def _once_each(sentences: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """In order. A sentence that two models read gets the worse of their verdicts."""
    kept: list[dict[str, Any]] = []
    for one in sorted(sentences, key=itemgetter("start")):
        if kept and one["start"] < kept[-1]["end"]:
            kept[-1] = max(kept[-1], one, key=lambda own: (own["label"] == "uncivil", own["score"]))
        else:
            kept.append(one)
    return kept


def _sentences(part: ModelOutput, threshold: float) -> list[dict[str, Any]]:
    """The worst sentence is given the part's own score, so an uncivil text always has a mark."""
    found = part.get("sentences", [])
    worst = max(found, key=itemgetter(2), default=None)
    sentences = []
    for one in found:
        start, end, score, kind = one
        score = part["scores"]["uncivil"] if one is worst else min(score, part["scores"]["uncivil"])
        label = "uncivil" if score >= threshold else "civil"
        sentence = {"start": start, "end": end, "label": label, "score": score}
        sentences.append({**sentence, "kind": kind} if label == "uncivil" and kind else sentence)
    return sentences
