"""A text model whose batches a test can watch and hold, to see how a queue orders its work."""

import asyncio
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from comity.inference.model import Job, Piece, TextModel
from comity.serving.callers import current_caller
from comity.serving.context import RunnerContext
from comity.serving.metrics import Metrics
from comity.serving.settings import Settings
from comity.serving.text_runner import TextRunner
from tests.servers import wait_until


class GatedModel(TextModel):
    """Each line is a piece, and a text's reading is its lines.

    Its first stage clears the line `ordinary`, and it fails on `poison` and `unreadable`.
    """

    max_batch_tokens = 16

    def __init__(self, name="toxicity"):
        self.info = {"name": name, "version": f"{name}-1", "device": "cpu", "thresholds": {}}
        self.gate = threading.Event()
        self.gate.set()
        self.batches = []
        self.prepared_on = []

    def preprocess(self, text, language=None):
        lines = text.splitlines()
        self.prepared_on.append(threading.current_thread().name)
        if "unreadable" in lines:
            raise ValueError(f"cannot prepare {lines}")
        pieces = [Piece(len(line) // 4 + 4, line) for line in lines if line != "ordinary"]
        return Job(SimpleNamespace(sentences=lines), pieces, cleared=len(lines) - len(pieces))

    def forward(self, pieces):
        lines = [piece.content for piece in pieces]
        self.batches.append(lines)
        assert self.gate.wait(120)
        if "poison" in lines:
            raise ValueError(f"cannot read {lines}")
        return lines

    def postprocess(self, job, outputs, *, vector=False):
        return list(outputs)

    @property
    def lines(self):
        return [line for batch in self.batches for line in batch]

    async def hold(self, runner):
        """Occupy one worker until the gate is opened."""
        self.gate.clear()
        before = len(self.batches)
        future = runner.score(["held"])
        await until(lambda: len(self.batches) > before)
        return future


def score_as(caller, runner, texts):
    token = current_caller.set(caller)
    try:
        return runner.score(texts)
    finally:
        current_caller.reset(token)


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


@contextmanager
def runners_of(*models, workers=1, max_queue_tokens=100_000):
    metrics = Metrics()
    context = RunnerContext(Settings(threads=workers, max_queue_tokens=max_queue_tokens), metrics)
    try:
        yield *(TextRunner(model, context) for model in models), metrics
    finally:
        for model in models:
            if isinstance(model, GatedModel):
                model.gate.set()
        context.pool.close()
        context.long_work.close()
