"""What the two kinds of encoder share: loading a folder, kinds of incivility, and toxic spans."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from tokenizers import Tokenizer

from comity.artifacts import Manifest, Threshold, damaged
from comity.heads import CATEGORIES, KINDS, MODEL_HEADS, MULTILINGUAL
from comity.inference.engine import Engine, Floats, Output
from comity.inference.model import EngineOptions, Piece, ProseModel
from comity.inference.spans import word_spans
from comity.inference.windows import WindowCutter
from comity.text import Prose
from comity.text.offsets import Span

TOKENIZER = "tokenizer.json"
SPANS_FROM_SCORE = 0.05
"""Below this toxicity score no threshold worth setting calls a text toxic."""
_SENSITIVITIES = TypeAdapter(dict[str, dict[str, Threshold]])
_LANGUAGES = TypeAdapter(list[str])


def load_cutter(folder: Path, manifest: Manifest) -> WindowCutter:
    """A folder's tokenizer, set to its model's size of window."""
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # The library raises plain Exceptions.
        raise damaged(folder, f"{TOKENIZER} does not load: {error}") from error
    return WindowCutter.of(tokenizer, manifest.config["max_tokens"])


class EncoderModel(ProseModel):
    """A fine-tuned encoder, which gives each token a logit for each head of its manifest."""

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        self._cutter = load_cutter(folder, manifest)
        self.preparation_version = manifest.config["preparation_version"]
        self._columns: dict[str, int] = manifest.config["columns"]
        self._scored = [head for head in self._columns if head not in ("kind", "toxic_span")]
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
        view = copy(self)
        view.info = self.info.copy()
        view.info["name"] = name
        view._scored = [head for head in self._scored if head in MODEL_HEADS[name]]
        return view

    def forward(self, pieces: Sequence[Piece]) -> list[Output]:
        return self._engine.run([piece.content for piece in pieces])

    def _kind(self, logits: Floats) -> str | None:
        """From one sentence's logits."""
        if (first := self._columns.get("kind")) is None:
            return None
        return KINDS[logits[first : first + len(KINDS)].argmax()]

    def _toxic_spans(self, prose: Prose, tokens: Mapping[int, Floats]) -> list[Span]:
        """From some sentences' token logits, the words over the threshold, or else the worst."""
        logits = {index: rows[:, self._columns["toxic_span"]] for index, rows in tokens.items()}
        threshold = min(max(self.info["thresholds"].get("toxic_span", 0.5), 1e-6), 1 - 1e-6)
        highest = max(float(row.max()) for row in logits.values())
        cut = min(math.log(threshold / (1 - threshold)), highest)
        marked = []
        for index, row in logits.items():
            if (over := np.flatnonzero(row >= cut)).size:
                places = self._cutter.token_spans(prose, index)
                marked += [places[token] for token in over]
        return word_spans(prose, marked)

    def _vector(self, pieces: Sequence[Piece], outputs: Sequence[Output]) -> list[float]:
        """The mean hidden state of the pieces' tokens."""
        if not pieces:
            return [0.0] * self._engine.hidden_size
        states = np.stack([output.state_sum for output in outputs]).sum(0, np.float64)
        return (states / sum(piece.tokens for piece in pieces)).round(5).tolist()


def tokens_by_sentence(pieces: Sequence[Piece], outputs: Sequence[Output]) -> dict[int, Floats]:
    """The logits of each sentence's own tokens, without the opening and the closing one."""
    parts: dict[int, list[Floats]] = {}
    for piece, output in zip(pieces, outputs, strict=True):
        for sentence, start, end, _ in piece.content.segments:
            parts.setdefault(sentence, []).append(output.logits[start:end])
    return {
        sentence: rows[0] if len(rows) == 1 else np.concatenate(rows)
        for sentence, rows in parts.items()
    }


def cap_categories(scores: dict[str, float]) -> None:
    """Each category is a way of being toxic, and so cannot be likelier than toxicity."""
    if "toxic" in scores:
        for category in scores.keys() & CATEGORIES:
            scores[category] = min(scores[category], scores["toxic"])
