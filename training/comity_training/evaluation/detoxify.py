"""Detoxify's `unitary/toxic-bert`, run by transformers, to measure beside Comity's models."""

from collections.abc import Mapping, Sequence
from typing import Any

from transformers import pipeline

from comity.api.detectors import DETECTORS
from comity.text import prepare

MODEL = "unitary/toxic-bert"
_LABELS = {
    "toxicity": "toxic",
    "insult": "insult",
    "threat": "threat",
    "profanity": "obscene",
    "identity_attack": "identity_hate",
}
_THRESHOLD = 0.5


class Detoxify:
    """Answers as `Analyzer` does. It is given the same prose, up to its 512 tokens."""

    detectors = tuple(_LABELS)

    def __init__(self) -> None:
        self._classify: Any = pipeline(
            "text-classification", MODEL, top_k=None, function_to_apply="sigmoid", truncation=True
        )

    def analyze(self, texts: Sequence[str], detectors: Sequence[str], **_: Any) -> Any:
        """A label and a score for each detector that it has a label for."""
        prose = [" ".join(prepare(text).sentence_texts()) for text in texts]
        shortest_first = sorted(set(prose), key=len)
        answers = dict(
            zip(shortest_first, self._classify(shortest_first, batch_size=16), strict=True)
        )
        scores = [{one["label"]: one["score"] for one in answers[text]} for text in prose]
        return {"results": [{name: _verdict(name, one) for name in detectors} for one in scores]}


def _verdict(name: str, scores: Mapping[str, float]) -> dict[str, Any]:
    detector, score = DETECTORS[name], scores[_LABELS[name]]
    return {
        "label": detector.positive if score >= _THRESHOLD else detector.negative,
        "score": score,
    }
