"""A run's figures as Markdown: each target with its verdict, then the figures behind them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

Figures = Mapping[str, Any]

_NAMES = {
    "bert": "BERT-base, one pipeline on all cores",
    "bert_each_core": "BERT-base, a pipeline process on each core",
    "three_berts": "Three BERT-base pipelines on all cores",
    "infinity_bulk": "infinity-emb, 50 a request",
    "infinity_single": "infinity-emb, 1 a request, 32 callers",
    "engine": "Bare toxicity engine, a process on each core",
    "toxicity_bulk": "`/v1/toxicity`, 50 a request",
    "toxicity_single": "`/v1/toxicity`, 1 a request, 32 callers",
    "analyze_bulk": "`/v1/analyze`, 50 a request",
    "rabbit": "rabbit-ng, one process",
    "classifier": "Bare bot classifier, one process",
    "served": "`/v1/bots`, 10 a request",
}
_SIZES = {"bulk": "50 a request", "single": "1 a request"}
_FLAT_SHARE = 0.02


class Verdict(NamedTuple):
    measure: str
    target: str
    measured: str
    met: bool


def verdicts(parts: Figures) -> list[Verdict]:
    """The targets that the measured parts can judge."""
    found: list[Verdict] = []
    if "text" in parts:
        found += _text(parts["text"]["contenders"])
    if "bots" in parts:
        found += _bots(parts["bots"]["contenders"])
    if "overload" in parts:
        found += _overload(parts["overload"])
    found += _memory(parts)
    if "length" in parts:
        found += _length(parts["length"])
    return found


def _ratio(racers: Figures, ours: str, theirs: str) -> float:
    return float(racers[ours]["items_per_s"] / racers[theirs]["items_per_s"])


def _multiple(racers: Figures, ours: str, theirs: str, what: str, target: int) -> Verdict:
    ratio = _ratio(racers, ours, theirs)
    met = ratio >= target and not racers[ours]["errors"]
    return Verdict(f"{_NAMES[ours]}, against {what}", f"{target}×", f"{ratio:.1f}×", met)


def _text(racers: Figures) -> Iterator[Verdict]:
    yield _multiple(racers, "toxicity_bulk", "bert", "BERT-base", 30)
    yield _multiple(racers, "toxicity_single", "bert", "BERT-base", 20)
    yield _multiple(racers, "analyze_bulk", "three_berts", "three BERT-base pipelines", 20)
    share = _ratio(racers, "toxicity_bulk", "engine")
    yield Verdict("Service against the bare engine, in bulk", "85%", f"{share:.0%}", share >= 0.85)
    for size, label in _SIZES.items():
        ours, theirs = f"toxicity_{size}", f"infinity_{size}"
        if theirs in racers:
            ratio = _ratio(racers, ours, theirs)
            our_p99, their_p99 = (racers[name]["latency_ms"]["p99"] for name in (ours, theirs))
            yield Verdict(
                f"Against infinity-emb, {label}",
                "ahead in throughput and p99",
                f"{ratio:.1f}× the throughput, {our_p99 / their_p99:.0%} of the p99",
                ratio > 1 and our_p99 < their_p99,
            )


def _bots(racers: Figures) -> Iterator[Verdict]:
    if "rabbit" in racers:
        for ours in ("classifier", "served"):
            yield _multiple(racers, ours, "rabbit", "rabbit-ng", 10)


def _overload(figures: Figures) -> Iterator[Verdict]:
    for size, label in _SIZES.items():
        surge, name = figures[size], f"Ten times capacity, {label}"
        share, recovery_s = surge["share_of_peak"], surge["recovery_s"]
        others = sum(n for kind, n in surge["outcomes"].items() if kind not in ("ok", "429", "504"))
        yield Verdict(f"{name}: successes", "80% of peak", f"{share:.0%}", share >= 0.8)
        yield Verdict(
            f"{name}: failures other than 429 or 504",
            "none",
            f"{others:,} in {sum(surge['outcomes'].values()):,} requests",
            not others,
        )
        yield Verdict(
            f"{name}: normal latency again",
            "within 5 s",
            "not while watched" if recovery_s is None else f"{recovery_s:g} s",
            recovery_s is not None and recovery_s <= 5,
        )


def _memory(parts: Figures) -> Iterator[Verdict]:
    readings = [part["memory"]["rss_mb"] for part in parts.values() if "memory" in part]
    if soak := parts.get("soak"):
        readings.append(soak["peak_rss_mb"])
    if readings:
        most = max(readings)
        yield Verdict("Memory, whole service", "under 1,000 MB", f"{most:.0f} MB", most < 1000)
    if soak:
        yield Verdict(
            f"Memory growth in a soak of {soak['seconds']:g} s",
            f"under {_FLAT_SHARE:.0%}",
            f"{soak['growth_mb']:+.1f} MB of {soak['peak_rss_mb']:.0f} MB",
            soak["growth_mb"] < _FLAT_SHARE * soak["peak_rss_mb"],
        )


def _steepest(times: Sequence[float]) -> float:
    return max(longer / shorter for shorter, longer in pairwise(times))


def _length(figures: Figures) -> Iterator[Verdict]:
    ratio, shape = max((_steepest(times), name) for name, times in figures["text_ms"].items())
    target = "at most 12× the time"
    yield Verdict(
        "A text ten times longer, worst shape", target, f"{ratio:.1f}× ({shape})", ratio <= 12
    )
    ratio = _steepest(figures["thread_ms"])
    yield Verdict("A thread ten times longer", target, f"{ratio:.1f}×", ratio <= 12)


def markdown(run: Figures) -> str:
    """The report of a run as it is saved in JSON."""
    parts = run["parts"]
    rows = [(*verdict[:3], "yes" if verdict.met else "**no**") for verdict in verdicts(parts)]
    blocks = [
        "; ".join(f"{name}: {value}" for name, value in run["conditions"].items()),
        _table(("Measure", "Target", "Measured", "Met"), rows),
    ]
    for part, unit in (("text", "Comments/s"), ("bots", "Accounts/s")):
        if part in parts:
            blocks.append(_race_table(parts[part]["contenders"], unit))
            blocks += [f"Left out: {reason}" for reason in parts[part]["skipped"]]
    if "length" in parts:
        blocks.append(_length_table(parts["length"]))
    blocks += [f"The part `{name}` failed: {reason}" for name, reason in run["failures"].items()]
    return "\n\n".join(blocks) + "\n"


def _race_table(racers: Figures, unit: str) -> str:
    rows = []
    for name in filter(racers.__contains__, _NAMES):
        racer = racers[name]
        latency = racer["latency_ms"]
        rows.append(
            (
                _NAMES[name],
                f"{racer['items_per_s']:,.1f}",
                f"{min(racer['rounds']):,.1f} to {max(racer['rounds']):,.1f}",
                *(f"{latency[rank]:,.0f}" if latency else "" for rank in ("p50", "p99")),
                str(sum(racer["errors"].values())) if latency else "",
            )
        )
    return _table(("Contender", unit, "Range of rounds", "p50 ms", "p99 ms", "Errors"), rows)


def _length_table(figures: Figures) -> str:
    headings = ("Text", *(f"{size:,} bytes" for size in figures["bytes"]), "Steepest step")
    return _table(
        headings,
        (
            (name, *(f"{ms:,.1f} ms" for ms in times), f"{_steepest(times):.1f}×")
            for name, times in figures["text_ms"].items()
        ),
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
