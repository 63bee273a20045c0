"""Measuring workers and servers side by side, in rounds.

Each contender takes a short turn in every round, so that a slow minute of a shared machine
falls on all of them. All go through the same list of items, with its sizes evenly mixed.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from itertools import cycle
from statistics import median
from typing import Any, NamedTuple, Protocol

from benchmarks.bench import Bench
from benchmarks.corpus import batched
from benchmarks.processes import Child, Server, started
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import OK, Request, Sample
from comity.loadtest.summary import Latency

WARM_UP_S = 1.0


class Turn(NamedTuple):
    items_per_s: float
    items: int
    samples: Sequence[Sample] = ()
    generator_cores: float = 0.0


class Contender(Protocol):
    def take_turn(self, seconds: float) -> Turn:
        """Work for about `seconds`, going on from the item at which the last turn stopped."""


class Workers:
    """Processes that work side by side, each on its own stretch of the items."""

    def __init__(
        self, children: Sequence[Child], items: Sequence[Any], batch: int, **settings: object
    ) -> None:
        self._children, self._batch, self._settings = children, batch, settings
        self._batches = batched(items, batch)
        self._places = [n * len(self._batches) // len(children) for n in range(len(children))]

    def take_turn(self, seconds: float) -> Turn:
        share = max(1, len(self._batches) // len(self._children))
        order = {"seconds": seconds, "settings": self._settings}
        twice = self._batches * 2
        self._ask([{**order, "batches": twice[place : place + share]} for place in self._places])
        reports = self._ask(["go"] * len(self._children))
        self._places = [
            (place + report["items"] // self._batch) % len(self._batches)
            for place, report in zip(self._places, reports, strict=True)
        ]
        rate = sum(report["items"] / report["seconds"] for report in reports)
        return Turn(rate, sum(report["items"] for report in reports))

    def _ask(self, messages: Sequence[object]) -> list[Any]:
        """Send each process its message, and only then wait for the replies."""
        for child, message in zip(self._children, messages, strict=True):
            with suppress(BrokenPipeError):  # `_reply` reports that the process has ended.
                print(json.dumps(message), file=child.process.stdin, flush=True)
        return [_reply(child) for child in self._children]


def _reply(child: Child) -> Any:
    assert child.process.stdout is not None
    if line := child.process.stdout.readline():
        return json.loads(line)
    raise child.failure("ended")


@contextmanager
def workers(
    bench: Bench, module: str, *arguments: object, copies: int = 1, python: object = sys.executable
) -> Iterator[list[Child]]:
    """Processes of one of the modules in `benchmarks.workers`."""
    command = [python, "-m", f"benchmarks.workers.{module}", *arguments]
    with ExitStack() as stack:
        yield [
            stack.enter_context(started(bench, module, command, pipes=True)) for _ in range(copies)
        ]


def post(path: str, body: Any, response_field: str = "results") -> Request:
    return Request(path, json.dumps(body).encode(), response_field)


class Callers:
    """Callers that each send `batch` items, and any `extra` fields, and wait for the answer."""

    def __init__(
        self,
        server: Server,
        path: str,
        field: str,
        items: Sequence[Any],
        batch: int,
        callers: int,
        response_field: str = "results",
        **extra: object,
    ) -> None:
        self._server, self._batch, self._callers = server, batch, callers
        parts = batched(items, batch)
        self.requests = cycle([post(path, {field: p, **extra}, response_field) for p in parts])

    def take_turn(
        self, seconds: float, requests: Iterable[Request] | None = None, callers: int | None = None
    ) -> Turn:
        """`requests` and `callers` replace this contender's own, for this turn."""
        generator = Generator(self._server.target, requests or self.requests)
        samples = generator.closed_loop(callers or self._callers, seconds)
        items = self._batch * sum(sample.outcome == OK for sample in samples)
        if not items:
            raise self._server.child.failure(f"answered only {samples[0].outcome}")
        elapsed = max(sample.due_s + sample.latency_s for sample in samples)
        return Turn(items / elapsed, items, samples, generator.cores_used)


def measure_in_rounds(bench: Bench, contenders: Mapping[str, Contender]) -> dict[str, Any]:
    """Each contender's median throughput, its rounds, and its latency over all of them."""
    for contender in contenders.values():
        contender.take_turn(min(WARM_UP_S, bench.seconds))
    turns: dict[str, list[Turn]] = {name: [] for name in contenders}
    for number in range(1, bench.rounds + 1):
        for name, contender in contenders.items():
            turn = contender.take_turn(bench.seconds)
            turns[name].append(turn)
            print(f"round {number}: {name}: {turn.items_per_s:.1f}/s", file=sys.stderr)
    return {name: figures_of(taken) for name, taken in turns.items()}


def figures_of(turns: Sequence[Turn]) -> dict[str, Any]:
    samples = [sample for turn in turns for sample in turn.samples]
    latency = Latency.of([sample.latency_s for sample in samples if sample.outcome == OK])
    return {
        "items_per_s": round(median(turn.items_per_s for turn in turns), 2),
        "rounds": [round(turn.items_per_s, 2) for turn in turns],
        "items": sum(turn.items for turn in turns),
        "latency_ms": latency and asdict(latency),
        "errors": dict(Counter(sample.outcome for sample in samples if sample.outcome != OK)),
        "generator_cores": round(max(turn.generator_cores for turn in turns), 3),
    }
