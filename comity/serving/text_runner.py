"""The runner of a text model.

A text is prepared on the event loop if its call is small, on a thread of its own if it is long,
and otherwise by the worker that also runs the model on it. The first stage is part of preparation,
so a small call of ordinary sentences is answered without reaching the queue.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from time import perf_counter
from typing import Any, NamedTuple

from comity.inference.model import Job, ModelOutput, TextModel
from comity.serving.batching import BatchingRunner
from comity.serving.context import RunnerContext
from comity.serving.fair_queue import QueuedCall, Unit

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_TEXT = 4
# A longer text is prepared on another thread and queued in pieces, so it never blocks a worker.
_LONG_TEXT_TOKENS = 1024
# Each sentence has a cost of its own, so tiny ones cost far more than their bytes.
_TOKENS_PER_SENTENCE = 3
# The first stage clears most of a batch, and the rest must still fill groups of similar length.
_FORWARD_PASSES_IN_A_BATCH = 4


@dataclass(eq=False, slots=True)
class _SplitText:
    """A text whose pieces are queued one by one."""

    job: Job
    outputs: dict[int, Any] = field(default_factory=dict)


class _Part(NamedTuple):
    text: _SplitText
    number: int


class TextRunner(BatchingRunner):
    """Items are texts and results are `ModelOutput`s. A unit holds a text, a `Job` or a `_Part`."""

    def __init__(self, model: TextModel, context: RunnerContext) -> None:
        self._model = model
        self._loop_allowance = context.loop_allowance
        self._sentences = context.metrics.sentences.labels(model.info["name"])
        self._cleared = context.metrics.cleared.labels(model.info["name"])
        super().__init__(model.info, context, _FORWARD_PASSES_IN_A_BATCH * model.max_batch_tokens)

    def estimate_tokens(self, item: str) -> int:
        """A guess from the length alone."""
        size = len(item) if item.isascii() else len(item.encode(errors="replace"))
        return size // _BYTES_PER_TOKEN + _TOKENS_AROUND_A_TEXT

    def begin(self, call: QueuedCall, units: list[Unit]) -> list[Unit]:
        """Prepare a small call's texts at once, and answer those that leave the model nothing."""
        if call.vector or not call.small:  # A vector needs the encoder, even for a cleared text.
            return units
        left = []
        for unit in units:
            if not self._loop_allowance.is_left:
                left.append(unit)
                continue
            started = perf_counter()
            try:
                job = self._model.preprocess(unit.content, call.language)
                if not job.pieces:
                    call.results[unit.item] = self._postprocess(unit, job, [])
                    call.unanswered -= 1
                elif _was_underestimated(unit, job):
                    left += _pieces_of(unit, job)
                else:
                    left.append(Unit(call, unit.item, unit.tokens, job))
            except BaseException as error:  # A panic in a Rust library is not an `Exception`.
                self.fail(unit, error)
                break
            finally:
                self._loop_allowance.spend(perf_counter() - started)
        return left

    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Run whole short texts and pieces of the others together."""
        jobs: list[tuple[Unit, Job]] = []
        parts: list[Unit] = []
        long: list[Unit] = []
        split: list[list[Unit]] = []
        for unit in units:
            if isinstance(unit.content, _Part):
                parts.append(unit)
            elif isinstance(unit.content, Job):
                jobs.append((unit, unit.content))
            elif unit.tokens > _LONG_TEXT_TOKENS:
                long.append(unit)
            else:
                job = self._model.preprocess(unit.content, unit.call.language)
                if job.pieces and _was_underestimated(unit, job):
                    split.append(_pieces_of(unit, job))
                else:
                    jobs.append((unit, job))
        pieces = [piece for _, job in jobs for piece in job.pieces]
        pieces += [unit.content.text.job.pieces[unit.content.number] for unit in parts]
        outputs = iter(self._model.forward(pieces) if pieces else ())
        results = [
            (unit, self._postprocess(unit, job, list(islice(outputs, len(job.pieces)))))
            for unit, job in jobs
        ]

        # Nothing below can fail, so nothing below is repeated.
        for unit, output in zip(parts, outputs, strict=False):
            text, number = unit.content
            with self._pool.lock:
                text.outputs[number] = output
                complete = len(text.outputs) == len(text.job.pieces)
            if complete and (unit.call.vector or _cost(text.job) > _LONG_TEXT_TOKENS):
                self._long_work.submit(unit.call.caller, self.attempt, unit, self._combine, text)
            elif complete:
                self.attempt(unit, self._combine, text)
        for own in split:
            self.schedule(own[0].call, own)
        for unit in long:
            self._long_work.submit(unit.call.caller, self.attempt, unit, self._prepare_long)
        return results

    def _prepare_long(self, unit: Unit) -> None:
        job = self._model.preprocess(unit.content, unit.call.language)
        if job.pieces:
            self.schedule(unit.call, _pieces_of(unit, job))
        else:
            self._combine(unit, _SplitText(job))

    def _combine(self, unit: Unit, text: _SplitText) -> None:
        outputs = [text.outputs[number] for number in range(len(text.outputs))]
        self.deliver([(unit, self._postprocess(unit, text.job, outputs))])

    def _postprocess(self, unit: Unit, job: Job, outputs: Sequence[Any]) -> ModelOutput:
        reading = self._model.postprocess(job, outputs, vector=unit.call.vector)
        self._sentences.inc(job.cleared + _uncleared(job))
        self._cleared.inc(job.cleared)
        return reading


def _pieces_of(unit: Unit, job: Job) -> list[Unit]:
    text, extra = _SplitText(job), _TOKENS_PER_SENTENCE * _uncleared(job) // len(job.pieces)
    return [
        Unit(unit.call, unit.item, piece.tokens + extra, _Part(text, number))
        for number, piece in enumerate(job.pieces)
    ]


def _was_underestimated(unit: Unit, job: Job) -> bool:
    """Whether a prepared text would make its batch take far longer than was planned."""
    return _cost(job) > 2 * (unit.tokens + _TOKENS_AROUND_A_TEXT)


def _cost(job: Job) -> int:
    return sum(piece.tokens for piece in job.pieces) + _TOKENS_PER_SENTENCE * _uncleared(job)


def _uncleared(job: Job) -> int:
    return max(len(job.prose.sentences) - job.cleared, 0)
