"""Models of the kind `encoder`, which release 0.1 trained. They read several sentences at once.

Attention spreads one sentence's rudeness over the others in its window: beside an insult, "Thanks
for the patch" scores almost as high. So an incivility model reads the suspects again, each alone.
"""

from collections.abc import Sequence

from comity.heads import WHOLE_TEXT_HEADS
from comity.inference.encoder import (
    SPANS_FROM_SCORE,
    EncoderModel,
    cap_categories,
    tokens_by_sentence,
)
from comity.inference.engine import Output
from comity.inference.model import Job, ModelOutput, Piece, probability
from comity.inference.windows import Segment, Window
from comity.text import Prose

_SUSPECT_LOGIT = -1.4


class PackedModel(EncoderModel):
    """A sentence has the mean of its tokens' logits, and the worst sentence decides."""

    def cut(self, prose: Prose) -> Job:
        windows = self._cutter.cut(prose.sentence_texts())
        return Job(prose, [Piece(len(window.ids), window) for window in windows])

    def forward(self, pieces: Sequence[Piece]) -> list[Output]:
        outputs = super().forward(pieces)
        if self.info["name"] == "incivility":
            self._move_blame([piece.content for piece in pieces], outputs)
        return outputs

    def postprocess(
        self, job: Job, outputs: Sequence[Output], *, vector: bool = False
    ) -> ModelOutput:
        reading: ModelOutput = {"scores": dict.fromkeys(self._scored, 0.0), "warnings": []}
        if vector:
            reading["vector"] = self._vector(job.pieces, outputs)
        if not job.pieces:
            return {**reading, "warnings": ["no_prose"]}

        tokens = tokens_by_sentence(job.pieces, outputs)
        means = {index: rows.sum(0) / len(rows) for index, rows in tokens.items()}
        sizes, scores = [len(rows) for rows in tokens.values()], reading["scores"]
        for head in self._scored:
            logits = [float(mean[self._columns[head]]) for mean in means.values()]
            whole = sum(logit * size for logit, size in zip(logits, sizes, strict=True))
            scores[head] = probability(
                whole / sum(sizes) if head in WHOLE_TEXT_HEADS else max(logits)
            )
        cap_categories(scores)
        if self.info["name"] == "incivility":
            column = self._columns["uncivil"]
            reading["sentences"] = [
                (*job.prose.sentences[index], probability(float(mean[column])), self._kind(mean))
                for index, mean in means.items()
            ]
        if "toxic_span" in self._columns and scores.get("toxic", 0) >= SPANS_FROM_SCORE:
            reading["spans"] = self._toxic_spans(job.prose, tokens)
        return reading

    def _move_blame(self, windows: Sequence[Window], outputs: Sequence[Output]) -> None:
        """Change `outputs` in place, leaving each window's highest incivility as it was.

        The suspect that is worst alone takes that score. The others get no more than they do alone.
        """
        column, cases = self._columns["uncivil"], []
        for window, output in zip(windows, outputs, strict=True):
            logits = {s: output.logits[s.start : s.end, column].mean() for s in window.segments}
            if len(suspects := {s: one for s, one in logits.items() if one > _SUSPECT_LOGIT}) > 1:
                cases.append((window, output, suspects))
        again = iter(self._engine.run([_alone(window, s) for window, _, own in cases for s in own]))
        for _, output, suspects in cases:
            alone = {
                s: next(again).logits[1 : 1 + s.end - s.start, column].mean() for s in suspects
            }
            worst = max(alone, key=alone.__getitem__)
            for segment, logit in suspects.items():
                kept = max(suspects.values()) if segment == worst else min(logit, alone[segment])
                output.logits[segment.start : segment.end, column] = kept


def _alone(window: Window, segment: Segment) -> Window:
    ids = [window.ids[0], *window.ids[segment.start : segment.end], window.ids[-1]]
    return Window(ids, [segment._replace(start=1, end=len(ids) - 1)])
