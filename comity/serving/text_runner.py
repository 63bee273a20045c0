"""The runner of a text model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from comity.inference.model import Job, TextModel
from comity.serving.batching import BatchingRunner, Unit
from comity.serving.context import RunnerContext

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_TEXT = 4
# A longer text is tokenized on another thread and queued in pieces, so it never blocks a worker.
_LONG_TEXT_TOKENS = 1024
# More than one, so that the model can group texts of similar length and pad less.
_FORWARD_PASSES_IN_A_BATCH = 2


@dataclass(eq=False, slots=True)
class _LongText:
    job: Job
    outputs: dict[int, Any]


class _Part(NamedTuple):
    text: _LongText
    number: int


class TextRunner(BatchingRunner):
    """Items are texts and results are `ModelOutput`s."""

    def __init__(self, model: TextModel, context: RunnerContext) -> None:
        self._model = model
        self._executor = context.long_texts
        super().__init__(model.info, context, _FORWARD_PASSES_IN_A_BATCH * model.max_batch_tokens)

    def estimate_tokens(self, item: str) -> int:
        """A guess from the length alone."""
        size = len(item) if item.isascii() else len(item.encode(errors="replace"))
        return size // _BYTES_PER_TOKEN + _TOKENS_AROUND_A_TEXT

    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Run whole short texts and pieces of long ones together."""
        model = self._model
        parts = [unit for unit in units if isinstance(unit.content, _Part)]
        texts = [unit for unit in units if isinstance(unit.content, str)]
        jobs = [(u, model.preprocess(u.content)) for u in texts if u.tokens <= _LONG_TEXT_TOKENS]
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
            if complete:
                self._executor.submit(self._finish_long, unit, text)
        for unit in texts:
            if unit.tokens > _LONG_TEXT_TOKENS:
                self._executor.submit(self._begin_long, unit)
        return results

    def _begin_long(self, unit: Unit) -> None:
        if not unit.call.wanted:
            return
        try:
            text = _LongText(self._model.preprocess(unit.content), {})
        except BaseException as error:
            self.fail(unit, error)
            return
        if not text.job.pieces:
            self._finish_long(unit, text)
            return
        self.schedule(
            unit.call,
            (
                Unit(unit.call, unit.item, piece.tokens, _Part(text, number))
                for number, piece in enumerate(text.job.pieces)
            ),
        )

    def _finish_long(self, unit: Unit, text: _LongText) -> None:
        outputs = [text.outputs[number] for number in range(len(text.outputs))]
        try:
            reading = self._model.postprocess(text.job, outputs, vector=unit.call.vector)
        except BaseException as error:
            self.fail(unit, error)
        else:
            self.deliver([(unit, reading)])
