"""What long and hostile texts cost, and how long they keep another caller waiting."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle
from random import Random
from statistics import median
from string import ascii_lowercase

from benchmarks import corpus
from benchmarks.bench import Bench, Table
from benchmarks.servers import Server, comity, text_requests
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import OK
from comity.loadtest.summary import percentile

_SENTENCE = "The cache still returns stale data after a restart, so please check the lock. "
_PARAGRAPH = _SENTENCE * 4 + "\n\n"
_MOST_TRIES = 9
_ROUTE = "/v1/toxicity"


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
    "prose in German": _staircase(lambda n: f"Nach {n} Minuten liefert der Speicher alte Daten. "),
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


def times(bench: Bench) -> Table:
    """Each shape at a tenth of the longest size and at the whole, beside the baseline's prose."""
    sizes = bench.longest_bytes // 10, bench.longest_bytes
    yield "Text", *(f"{size:,} bytes" for size in sizes), "Growth", "Times the baseline's prose"
    with comity(bench.baseline) as baseline:
        prose_ms = _milliseconds(baseline, SHAPES["plain prose"](sizes[1]), 2 * bench.seconds)
    yield "plain prose, by the baseline", "", f"{prose_ms:,.0f} ms", "", "1.0"
    with comity() as service:
        for name, shape in SHAPES.items():
            short, long = (_milliseconds(service, shape(n), bench.seconds / 8) for n in sizes)
            multiples = f"{long / short:.1f}", f"{long / prose_ms:.1f}"
            yield name, f"{short:,.0f} ms", f"{long:,.0f} ms", *multiples


def _milliseconds(server: Server, text: str, budget_s: float) -> float:
    """The median of as many tries as begin within the budget."""
    tries: list[float] = []
    while len(tries) < _MOST_TRIES and sum(tries) < budget_s:
        tries.append(1 / server.rate(text_requests(_ROUTE, [text], 1), 1))
    return 1000 * median(tries)


def waiting(bench: Bench) -> Table:
    """One key sends ten comments a second, while another keeps the longest texts in progress."""
    seconds = bench.seconds * bench.rounds / 2
    comments = cycle(text_requests("/v1/analyze", corpus.comments("toxicr", bench.data), 1))
    yield "Another key sends", "Comments answered", "Median", "Slowest"
    with comity(COMITY_API_KEYS="busy,quiet") as service, ThreadPoolExecutor(1) as pool:
        busy, quiet = (replace(service.target, api_key=key) for key in ("busy", "quiet"))
        for name in ("abuse throughout", "one-word sentences", "unclosed links and tags"):
            longest = cycle(text_requests("/v1/analyze", [SHAPES[name](bench.longest_bytes)], 1))
            load = pool.submit(replace(service, target=busy).rate, longest, 1, seconds)
            samples = Generator(quiet, comments).open_loop(10, seconds)
            load.result()
            answered = f"{sum(sample.outcome == OK for sample in samples)} of {len(samples)}"
            ms = sorted(1000 * sample.latency_s for sample in samples)
            yield name, answered, *(f"{percentile(ms, rank):,.0f} ms" for rank in (50, 100))
