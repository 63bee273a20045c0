"""Time against length, through the service: plain and pathological texts, and long threads."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from math import inf
from random import Random
from statistics import median
from string import ascii_lowercase
from typing import Any

from benchmarks.bench import Bench
from benchmarks.contenders import post
from benchmarks.processes import Server, comity_service
from comity.loadtest import samples
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import OK, Request

_SENTENCE = "The cache still returns stale data after a restart, so please check the lock. "
_PARAGRAPH = _SENTENCE * 4 + "\n\n"
_MOST_TRIES = 15


def _repeated(unit: str) -> Callable[[int], str]:
    return lambda size: (unit * (size // len(unit) + 1))[:size]


def _staircase(line: Callable[[int], str]) -> Callable[[int], str]:
    """Lines that each nest one level deeper than the last."""

    def build(size: int) -> str:
        lines: list[str] = []
        total = 0
        while total < size:
            lines.append(line(len(lines) + 1))
            total += len(lines[-1])
        return "".join(lines)[:size]

    return build


def _gibberish(joint: str) -> Callable[[int], str]:
    """Words of no language that never repeat, so that nothing is known or remembered of them."""

    def build(size: int) -> str:
        random = Random(0)
        words = ("".join(random.choices(ascii_lowercase, k=4)) for _ in range(size // 4))
        return joint.join(words)[:size]

    return build


SHAPES: dict[str, Callable[[int], str]] = {
    "plain prose": _repeated(_PARAGRAPH),
    "abuse throughout": _repeated("This stupid patch is garbage, you idiot. "),
    "one-word sentences": _repeated("No. Why? Stop! "),
    "mail replies": _repeated("On Monday, a reviewer wrote:\n> Is it safe?\n\nYes, it is.\n\n"),
    "one endless line": _repeated("and then the parser reads another word "),
    "one endless word": _repeated("abcdefghij"),
    "one quote, nested to the end": lambda size: _repeated("> ")(size - 5) + "hello",
    "quotes, deeper on each line": _staircase(lambda depth: ">" * depth + " why\n"),
    "lists, deeper on each line": _staircase(lambda depth: "  " * depth + "- why\n"),
    "nested brackets": lambda size: "[" * (size // 2 - 2) + "link" + "]" * (size // 2 - 2),
    "unclosed links": _repeated("[words](there "),
    "unclosed links and tags": _repeated("[a](b <i "),
    "quoted abuse": _repeated("> This stupid patch is garbage, you idiot.\n\nNo.\n\n"),
    "unclosed emphasis": _repeated("*some **more _words "),
    "unclosed backticks": _staircase(lambda depth: "`" * depth + " why "),
    "unclosed HTML": _repeated("<details <!-- "),
    "unclosed links and tags": _repeated("[a](b <i "),
    "one-letter lines": _repeated("a\n"),
    "one-letter headings": _repeated("# a\n"),
    "masked words": _repeated("f*ck a** "),
    "emoji shortcodes": _repeated(":tada: :bug: "),
    "gibberish sentences": _gibberish(". "),
    "gibberish quotations": _gibberish("\n> "),
    "a pasted log": _gibberish(" failed\n2026-03-01 10:22:13 WARN the request to "),
}


def measure(bench: Bench) -> dict[str, Any]:
    """Milliseconds for a hundredth, a tenth and the whole of the longest size."""
    sizes = [bench.longest_bytes // 100, bench.longest_bytes // 10, bench.longest_bytes]
    lengths = [max(1, bench.longest_thread // 10), bench.longest_thread]
    # The long thread says what the short one does, ten times, so only the length differs.
    said = bench.texts[: lengths[0]]
    conversations = [samples.thread(list(islice(cycle(said), n))) for n in lengths]
    with ExitStack() as stack:
        service = stack.enter_context(comity_service(bench))
        yardstick = service
        if bench.baseline:
            baseline = comity_service(bench, bench.baseline, bench.baseline_models)
            yardstick = stack.enter_context(baseline)
        prose = post("/v1/toxicity", {"texts": [SHAPES["plain prose"](sizes[-1])]})

        def times(path: str, field: str, items: Sequence[Any]) -> list[float]:
            requests = [post(path, {field: [item]}) for item in items]
            return [_milliseconds(service, request, bench.seconds / 5) for request in requests]

        return {
            "bytes": sizes,
            "prose_of": "the baseline" if bench.baseline else "this checkout",
            "prose_ms": _milliseconds(yardstick, prose, bench.seconds * 2),
            "text_ms": {
                name: times("/v1/toxicity", "texts", [shape(size) for size in sizes])
                for name, shape in SHAPES.items()
            },
            "messages": lengths,
            "thread_ms": times("/v1/threads", "threads", conversations),
            "memory": service.child.memory()._asdict(),
        }


def _milliseconds(service: Server, request: Request, budget_s: float) -> float:
    """The median of as many tries as begin within the budget, and of one at least."""
    tries: list[float] = []
    while not tries or (len(tries) < _MOST_TRIES and sum(tries) < budget_s):
        [sample] = Generator(service.target, [request]).closed_loop(1, inf)
        if sample.outcome != OK:
            raise service.child.failure(f"answered {sample.outcome} to {len(request.body)} bytes")
        tries.append(sample.latency_s)
    return round(median(tries) * 1000, 2)
