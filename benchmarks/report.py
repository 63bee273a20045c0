"""The parts' figures as Markdown: each target with its verdict, then the figures behind them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.targets import SIZES, Figures, steepest, verdicts

_NAMES = {
    "bert_one_process": "BERT-base, one process on all cores",
    "bert_each_core": "BERT-base, a process on each core",
    "bert_bfloat16": "BERT-base in bfloat16, a process on each core",
    "three_berts_one_process": "Three BERT-base pipelines, one process on all cores",
    "three_berts_each_core": "Three BERT-base pipelines, a process on each core",
    "infinity_bulk": "infinity-emb, 50 a request",
    "infinity_single": "infinity-emb, 1 a request, 32 callers",
    "engine": "Bare toxicity engine, a process on each core",
    "toxicity_bulk": "`/v1/toxicity`, 50 a request",
    "toxicity_single": "`/v1/toxicity`, 1 a request, 32 callers",
    "analyze_bulk": "`/v1/analyze`, 50 a request",
    "rabbit_one_process": "rabbit-ng, one process",
    "rabbit_each_core": "rabbit-ng, a process on each core",
    "classifier": "Bare bot classifier, a process on each core",
    "served": "`/v1/bots`, 10 a request",
}
_DISTURBING_CORES = 0.1


def markdown(parts: Figures) -> str:
    """The report of the parts, by name, as they are saved in JSON."""
    rows = [(*verdict[:3], "yes" if verdict.met else "**no**") for verdict in verdicts(parts)]
    blocks = [_table(("Measure", "Target", "Measured", "Met"), rows), _conditions(parts)]
    for name, figures in parts.items():
        heading, tell = _SECTIONS[name]
        blocks += [f"### {heading}", *tell(figures)]
        blocks += [f"Left out: {reason}" for reason in figures.get("skipped", ())]
        if (others := figures["other_programs_cores"]) > _DISTURBING_CORES:
            blocks.append(f"**The machine was not idle:** other programs kept {others} cores busy.")
    return "\n\n".join(blocks) + "\n"


def _conditions(parts: Figures) -> str:
    """One line for each condition, or one for each of its values where the parts differ."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for part, figures in parts.items():
        for name, value in figures["conditions"].items():
            found[name][value].append(part)
    return "\n".join(
        f"- {name}{f' ({_listed(where)})' if len(values) > 1 else ''}: {value}"
        for name, values in found.items()
        for value, where in values.items()
    )


def _text(figures: Figures) -> Iterator[str]:
    yield _race(figures["contenders"], "Comments/s")
    for name, rates in figures["heats"].items():
        ranking = sorted(rates, key=rates.get, reverse=True)
        told = "; ".join(f"{set_up}: {rates[set_up]:,.0f}/s" for set_up in ranking)
        yield f"Heats of {_NAMES[name]}, of which the first raced: {told}."


def _bots(figures: Figures) -> Iterator[str]:
    yield _race(figures["contenders"], "Accounts/s")


def _race(racers: Figures, unit: str) -> str:
    rows = []
    for name in filter(racers.__contains__, _NAMES):
        racer = racers[name]
        latency = racer["latency_ms"]
        rows.append(
            (
                _NAMES[name],
                f"{racer['items_per_s']:,.1f}",
                f"{min(racer['rounds']):,.1f} to {max(racer['rounds']):,.1f}",
                f"{racer['items']:,}",
                *(f"{latency[rank]:,.0f}" if latency else "" for rank in ("p50", "p99")),
                str(sum(racer["errors"].values())) if latency else "",
            )
        )
    return _table(("Contender", unit, "Range", "Items", "p50 ms", "p99 ms", "Errors"), rows)


def _overload(figures: Figures) -> Iterator[str]:
    headings = ("Comments", "Peak requests/s", "Sent/s", "Outcomes", "Median 429", "Generator")
    rows = []
    for size, label in SIZES.items():
        surge = figures[size]
        refusal_ms = surge["refusal_p50_ms"]
        rows.append(
            (
                label,
                f"{surge['peak_requests_per_s']:,.0f}",
                f"{surge['sent_requests_per_s']:,.0f}",
                _outcomes(surge),
                "" if refusal_ms is None else f"{refusal_ms:,.1f} ms",
                f"{surge['generator_cores']:.2f} cores",
            )
        )
    yield _table(headings, rows)


def _length(figures: Figures) -> Iterator[str]:
    yield _table(
        ("Text", *(f"{size:,} bytes" for size in figures["bytes"]), "Steepest step"),
        (
            (name, *(f"{ms:,.1f} ms" for ms in times), f"{steepest(times):.1f}×")
            for name, times in figures["text_ms"].items()
        ),
    )
    threads = zip(figures["messages"], figures["thread_ms"], strict=True)
    yield f"Threads: {_listed(f'{ms:,.0f} ms for {count:,} messages' for count, ms in threads)}."


def _soak(figures: Figures) -> Iterator[str]:
    memory = figures["memory"]
    yield (
        f"{figures['requests_per_s']:g} requests a second for {figures['seconds']:g} s "
        f"({_outcomes(figures)}; {figures['meant_to_fail']:,} were malformed on purpose). "
        f"The service held {figures['idle_rss_mb']:.0f} MB at the start, "
        f"{memory['peak_mb']:.0f} MB at most and {memory['rss_mb']:.0f} MB at the end."
    )


_SECTIONS = {
    "text": ("Comments", _text),
    "bots": ("Accounts", _bots),
    "overload": ("Overload", _overload),
    "length": ("Long texts", _length),
    "soak": ("Soak", _soak),
}


def _outcomes(figures: Figures) -> str:
    return _listed(f"{kind}: {count:,}" for kind, count in figures["outcomes"].items())


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
