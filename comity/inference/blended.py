"""Models of the kind `blended`: a lexical model and an encoder, which read each sentence alone.

The lexical model reads every sentence, and as the first stage clears those that are plainly
ordinary. The encoder reads the rest. The two make different mistakes, so a head's logit is a
weighted sum of theirs. In a cleared sentence, the lexical logit stands in for the encoder's.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from comity.artifacts import Manifest
from comity.heads import GRADES, WHOLE_TEXT_HEADS
from comity.inference.encoder import (
    SPANS_FROM_SCORE,
    EncoderModel,
    cap_categories,
    tokens_by_sentence,
)
from comity.inference.engine import Floats, Output
from comity.inference.lexical import LexicalModel
from comity.inference.model import EngineOptions, Job, ModelOutput, Piece, probability
from comity.text import Prose


@dataclass(frozen=True, slots=True, kw_only=True)
class _BlendedJob(Job):
    """`pieces` are the sentences that the first stage did not clear."""

    lexical: NDArray[np.float64]
    """Each sentence's logit for each head, and last its correction, if the model has one."""


class BlendedModel(EncoderModel):
    """Its manifest's `blend` gives each head the two weights and a shift. See docs/models.md."""

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        super().__init__(folder, manifest, options)
        self.info["graded"] = True
        blend = manifest.config["blend"]
        self._place = {head: place for place, head in enumerate(blend)}
        self._encoder_columns = [self._columns[head] for head in blend]
        self._of_encoder, self._of_lexical, self._shifts = np.array(list(blend.values())).T
        self._lexical, self._cleared_below = None, -np.inf
        lexical = manifest.config.get("lexical", {})
        self._corrected: str | None = lexical.get("corrected")
        if lexical:
            self._lexical = LexicalModel.load(folder, lexical["biases"])
            self._cleared_below = lexical["cleared_below"] if options.first_stage else -np.inf

    def cut(self, prose: Prose) -> Job:
        sentences = prose.sentence_texts()
        if self._lexical is None or not sentences:
            lexical = np.zeros((len(sentences), len(self._place)))
            return _BlendedJob(prose, self._pieces(enumerate(sentences)), lexical=lexical)
        logits = self._lexical.logits(sentences)
        # What a community's decisions hold against a sentence sends it on too.
        first_stage = logits[:, 0] + logits[:, -1].clip(0) * 3 if self._corrected else logits[:, 0]
        suspect = (first_stage >= self._cleared_below).tolist()
        # N-grams know little of emoji, of other alphabets and of disguises, so they clear none.
        for _, end in prose.respelled:
            index = bisect_left(prose.bounds, (end,)) - 1
            if index >= 0:
                suspect[index] = True
        read = [(i, one) for i, one in enumerate(sentences) if suspect[i] or not one.isascii()]
        cleared = len(sentences) - len(read)
        return _BlendedJob(prose, self._pieces(read), cleared=cleared, lexical=logits[:, 1:])

    def postprocess(
        self, job: Job, outputs: Sequence[Output], *, vector: bool = False
    ) -> ModelOutput:
        assert isinstance(job, _BlendedJob)
        reading = self._reading(job, outputs)
        if vector:
            pieces = self._pieces(enumerate(job.prose.sentence_texts()))
            reading["vector"] = self._vector(
                pieces, self.forward(pieces) if job.cleared else outputs
            )
        return reading

    def explain(self, sentences: Sequence[str], head: str) -> tuple[NDArray[np.float64], Floats]:
        """Each sentence's logit with no first stage, and the mean hidden state that earned it."""
        assert self._lexical is not None
        pieces = self._pieces(enumerate(sentences))
        outputs = self.forward(pieces)
        states = np.zeros((len(sentences), self._engine.hidden_size), np.float32)
        windows = zip(pieces, outputs, strict=True)
        column = self._columns[head]
        # Of a long sentence's windows, the highest is written last.
        for (tokens, window), output in sorted(
            windows, key=lambda one: one[1].logits[: one[0].tokens, column].mean()
        ):
            states[window.segments[0].sentence] = output.state_sum / tokens
        lexical = self._lexical.logits(sentences)[:, 1:]
        return self._blended(lexical, _sentence_logits(pieces, outputs))[
            :, self._place[head]
        ], states

    def _blended(
        self, lexical: NDArray[np.float64], encoded: Mapping[int, Floats]
    ) -> NDArray[np.float64]:
        heads = lexical[:, : len(self._place)]
        # Without a lexical model, a sentence that has no tokens is as harmless as can be.
        own = heads.copy() if self._lexical else np.full(heads.shape, -20.0)
        for index, logits in encoded.items():
            own[index] = logits[self._encoder_columns]
        blended = own * self._of_encoder + heads * self._of_lexical + self._shifts
        if self._corrected:
            blended[:, self._place[self._corrected]] += lexical[:, -1]
        return blended

    def _pieces(self, sentences: Iterable[tuple[int, str]]) -> list[Piece]:
        return [
            Piece(len(window.ids), window)
            for index, sentence in sentences
            for window in self._cutter.cut([sentence], first=index)
        ]

    def _reading(self, job: _BlendedJob, outputs: Sequence[Output]) -> ModelOutput:
        encoded = _sentence_logits(job.pieces, outputs)
        if not (encoded or job.cleared):
            return {"scores": dict.fromkeys(self._scored, 0.0), "warnings": ["no_prose"]}
        blended = self._blended(job.lexical, encoded)
        highest = blended.max(0).tolist()
        for head in WHOLE_TEXT_HEADS:
            if head in self._scored:
                sizes = [end - start for start, end in job.prose.bounds]
                highest[self._place[head]] = blended[:, self._place[head]] @ sizes / sum(sizes)
        scores = {head: probability(highest[self._place[head]]) for head in self._scored}
        cap_categories(scores)
        reading: ModelOutput = {"scores": scores, "warnings": []}
        if "uncivil" in scores:
            scores["severity"] = _expected_grade([scores[head] for head in GRADES])
            uncivil = blended[:, self._place["uncivil"]].tolist()
            reading["sentences"] = [
                (*span, probability(logit), self._kind(encoded[i]) if i in encoded else None)
                for i, (span, logit) in enumerate(zip(job.prose.sentences, uncivil, strict=True))
            ]
        if encoded and scores.get("toxic", 0) >= SPANS_FROM_SCORE:
            # Only a sentence that is toxic itself, or is the worst, gets marks.
            toxic = blended[:, self._place["toxic"]]
            least = min(toxic[list(encoded)].max(), 0)
            tokens = tokens_by_sentence(job.pieces, outputs)
            blamed = {index: rows for index, rows in tokens.items() if toxic[index] >= least}
            reading["spans"] = self._toxic_spans(job.prose, blamed)
        return reading


def _sentence_logits(pieces: Sequence[Piece], outputs: Sequence[Output]) -> dict[int, Floats]:
    """A window has the mean of its tokens' logits, and a long sentence its highest window's."""
    found: dict[int, Floats] = {}
    for (tokens, window), output in zip(pieces, outputs, strict=True):
        index, mean = window.segments[0].sentence, output.logits[:tokens].sum(0) / tokens
        found[index] = np.maximum(found[index], mean) if index in found else mean
    return found


def _expected_grade(chances: Sequence[float]) -> float:
    """From the chance of at least each grade. They are made to agree with that of grade 3."""
    one, two, three, four, five = chances
    two, four = max(two, three), min(three, four)
    return round(max(one, two) + two + three + four + min(four, five), 2)
