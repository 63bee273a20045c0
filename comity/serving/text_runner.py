"""The runner of a text model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from comity.inference.model import Job, TextModel
from comity.serving.batching import BatchingRunner
from comity.serving.context import RunnerContext
from comity.serving.fair_queue import Unit

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_TEXT = 4
# A longer text is tokenized on another thread and queued in pieces, so it never blocks a worker.
_LONG_TEXT_TOKENS = 1024
# Each sentence is scored, and may be read again alone, so tiny ones cost far more than their bytes.
_TOKENS_PER_SENTENCE = 3
# More than one, so that the model can group texts of similar length and pad less.
_FORWARD_PASSES_IN_A_BATCH = 2


@dataclass(eq=False, slots=True)
class _SplitText:
    """A text whose pieces are queued one by one."""

    job: Job
    is_long: bool
    outputs: dict[int, Any]


class _Part(NamedTuple):
    text: _SplitText
    number: int


class TextRunner(BatchingRunner):
    """Items are texts and results are `ModelOutput`s."""

    def __init__(self, model: TextModel, context: RunnerContext) -> None:
        self._model = model
        self._long_texts = context.long_texts
        super().__init__(model.info, context, _FORWARD_PASSES_IN_A_BATCH * model.max_batch_tokens)

    def estimate_tokens(self, item: str) -> int:
        """A guess from the length alone."""
        size = len(item) if item.isascii() else len(item.encode(errors="replace"))
        return size // _BYTES_PER_TOKEN + _TOKENS_AROUND_A_TEXT

    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Run whole short texts and pieces of the others together."""
        model = self._model
        parts = [unit for unit in units if isinstance(unit.content, _Part)]
        texts = [unit for unit in units if isinstance(unit.content, str)]
        jobs: list[tuple[Unit, Job]] = []
        costly: list[tuple[Unit, Job]] = []
        for unit in texts:
            if unit.tokens <= _LONG_TEXT_TOKENS:
                job = model.preprocess(unit.content, unit.call.language)
                (costly if _was_underestimated(unit, job) else jobs).append((unit, job))
        pieces = [piece for _, job in jobs for piece in job.pieces]
        pieces += [unit.content.text.job.pieces[unit.content.number] for unit in parts]
        outputs = iter(model.forward(pieces) if pieces else ())
        results: list[tuple[Unit, Any]] = []
        for unit, job in jobs:
            own = list(islice(outputs, len(job.pieces)))
            results.append((unit, model.postprocess(job, own, vector=unit.call.vector)))

        # Nothing below can fail, so nothing below is repeated.
        for unit, output in zip(parts, outputs, strict=False):
            text, number = unit.content
            with self._pool.lock:
                text.outputs[number] = output
                complete = len(text.outputs) == len(text.job.pieces)
            if complete and text.is_long:
                self._long_texts.submit(unit.call.caller, partial(self._combine, unit, text))
            elif complete:
                self._combine(unit, text)
        for unit, job in costly:
            self._queue_pieces(unit, _SplitText(job, False, {}))
        for unit in texts:
            if unit.tokens > _LONG_TEXT_TOKENS:
                self._long_texts.submit(unit.call.caller, partial(self._prepare_long, unit))
        return results

    def _prepare_long(self, unit: Unit) -> None:
        if not unit.call.wanted:
            return
        try:
            job = self._model.preprocess(unit.content, unit.call.language)
        except BaseException as error:
            self.fail(unit, error)
        else:
            self._queue_pieces(unit, _SplitText(job, True, {}))

    def _queue_pieces(self, unit: Unit, text: _SplitText) -> None:
        if not (pieces := text.job.pieces):
            self._combine(unit, text)
            return
        extra = _sentence_tokens(text.job) // len(pieces)
        self.schedule(
            unit.call,
            (
                Unit(unit.call, unit.item, piece.tokens + extra, _Part(text, number))
                for number, piece in enumerate(pieces)
            ),
        )

    def _combine(self, unit: Unit, text: _SplitText) -> None:
        outputs = [text.outputs[number] for number in range(len(text.outputs))]
        try:
            reading = self._model.postprocess(text.job, outputs, vector=unit.call.vector)
        except BaseException as error:
            self.fail(unit, error)
        else:
            self.deliver([(unit, reading)])


def _was_underestimated(unit: Unit, job: Job) -> bool:
    """Whether a prepared text would make its batch take far longer than was planned."""
    cost = sum(piece.tokens for piece in job.pieces) + _sentence_tokens(job)
    return cost > 2 * (unit.tokens + _TOKENS_AROUND_A_TEXT)


def _sentence_tokens(job: Job) -> int:
    return _TOKENS_PER_SENTENCE * len(job.prose.sentences)
