"""The encoder models: from the logits of each token to scores, sentences and spans."""

import math
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from tokenizers import Tokenizer

from comity.api.detectors import DETECTORS
from comity.artifacts import Manifest, Threshold, damaged
from comity.heads import CATEGORIES, HEADS, KINDS, MULTILINGUAL, Pooling
from comity.inference.attribution import attribute_to_sentences
from comity.inference.engine import Engine, Floats, Output
from comity.inference.model import EngineOptions, Job, ModelOutput, Piece, ProseModel
from comity.inference.spans import word_spans
from comity.inference.windows import WindowCutter
from comity.text import Prose
from comity.text.offsets import Span

TOKENIZER = "tokenizer.json"
_SENSITIVITIES = TypeAdapter(dict[str, dict[str, Threshold]])
_LANGUAGES = TypeAdapter(list[str])
_SPANS_FROM_SCORE = 0.05
"""Below this toxicity score no threshold worth setting calls a text toxic."""


class EncoderModel(ProseModel):
    """A fine-tuned encoder with the heads that its manifest lists."""

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # The library raises plain Exceptions.
            raise damaged(folder, f"{TOKENIZER} does not load: {error}") from error
        self._cutter = WindowCutter.of(tokenizer, manifest.config["max_tokens"])
        self.preparation_version = manifest.config["preparation_version"]
        self._columns: dict[str, int] = manifest.config["columns"]
        self._scored = {
            head: column
            for head, column in self._columns.items()
            if HEADS[head] in (Pooling.WORST_SENTENCE, Pooling.WHOLE_TEXT)
        }
        self._engine = Engine(folder, manifest, options)
        self.max_batch_tokens = self._engine.max_batch_tokens
        self.info = {
            "name": manifest.name,
            "version": manifest.version,
            "device": self._engine.device,
            "thresholds": dict(manifest.thresholds),
        }
        if sensitivities := manifest.config.get("sensitivities"):
            self.info["sensitivities"] = _SENSITIVITIES.validate_python(sensitivities)
        if manifest.name == MULTILINGUAL:
            self.info["languages"] = _LANGUAGES.validate_python(manifest.config["languages"])

    def serving(self, name: str) -> Self:
        """The multilingual model in the place of text model `name`. The weights are shared."""
        heads = {detector.head for detector in DETECTORS.values() if detector.model == name}
        view = copy(self)
        view.info = self.info.copy()
        view.info["name"] = name
        view._scored = {head: column for head, column in self._scored.items() if head in heads}
        return view

    def cut(self, prose: Prose) -> Job:
        windows = self._cutter.cut(prose.sentence_texts())
        return Job(prose, [Piece(len(window.ids), window) for window in windows])

    def forward(self, pieces: Sequence[Piece]) -> list[Output]:
        windows = [piece.content for piece in pieces]
        outputs = self._engine.run(windows)
        if self.info["name"] == "incivility":
            attribute_to_sentences(windows, outputs, self._columns["uncivil"], self._engine.run)
        return outputs

    def postprocess(
        self, job: Job, outputs: Sequence[Output], *, vector: bool = False
    ) -> ModelOutput:
        if not job.pieces:
            reading: ModelOutput = {
                "scores": dict.fromkeys(self._scored, 0.0),
                "warnings": ["no_prose"],
            }
            if vector:
                reading["vector"] = [0.0] * self._engine.hidden_size
            return reading

        tokens = _tokens_by_sentence(job, outputs)
        means = {index: (rows.sum(0) / len(rows)).tolist() for index, rows in tokens.items()}
        scores = self._scores([(mean, len(tokens[index])) for index, mean in means.items()])
        reading = {"scores": scores, "warnings": []}
        if self.info["name"] == "incivility":
            column = self._columns["uncivil"]
            reading["sentences"] = [
                (*job.prose.sentences[index], _probability(mean[column]), self._kind(mean))
                for index, mean in means.items()
            ]
        if "toxic_span" in self._columns and scores.get("toxic", 0) >= _SPANS_FROM_SCORE:
            reading["spans"] = self._toxic_spans(job, tokens)
        if vector:
            states: Floats = np.stack([output.state_sum for output in outputs]).sum(0, np.float64)
            reading["vector"] = (states / sum(p.tokens for p in job.pieces)).round(5).tolist()
        return reading

    def _scores(self, sentences: Sequence[tuple[list[float], int]]) -> dict[str, float]:
        """From each sentence's mean logits and its number of tokens."""
        scores = {}
        for head, column in self._scored.items():
            if HEADS[head] is Pooling.WORST_SENTENCE:
                logit = max(mean[column] for mean, _ in sentences)
            else:
                total = sum(mean[column] * size for mean, size in sentences)
                logit = total / sum(size for _, size in sentences)
            scores[head] = _probability(logit)
        # Each category is a way of being toxic, and so cannot be likelier than toxicity.
        for category in scores.keys() & CATEGORIES if "toxic" in scores else ():
            scores[category] = min(scores[category], scores["toxic"])
        return scores

    def _kind(self, logits: list[float]) -> str | None:
        if (first := self._columns.get("kind")) is None:
            return None
        return max(zip(logits[first : first + len(KINDS)], KINDS, strict=True))[1]

    def _toxic_spans(self, job: Job, tokens: dict[int, Floats]) -> list[Span]:
        """The words over the threshold; if there is none, the one most to blame."""
        logits = {index: rows[:, self._columns["toxic_span"]] for index, rows in tokens.items()}
        threshold = min(max(self.info["thresholds"].get("toxic_span", 0.5), 1e-6), 1 - 1e-6)
        highest = max(float(row.max()) for row in logits.values())
        cut = min(math.log(threshold / (1 - threshold)), highest)
        marked = []
        for index, row in logits.items():
            if (over := np.flatnonzero(row >= cut)).size:
                places = self._cutter.token_spans(job.prose, index)
                marked += [places[token] for token in over]
        return word_spans(job.prose, marked)


def _tokens_by_sentence(job: Job, outputs: Sequence[Output]) -> dict[int, Floats]:
    parts: dict[int, list[Floats]] = {}
    for piece, output in zip(job.pieces, outputs, strict=True):
        for sentence, start, end, _ in piece.content.segments:
            parts.setdefault(sentence, []).append(output.logits[start:end])
    return {
        sentence: rows[0] if len(rows) == 1 else np.concatenate(rows)
        for sentence, rows in parts.items()
    }


def _probability(logit: float) -> float:
    return round(0.5 + 0.5 * math.tanh(logit / 2), 4)
