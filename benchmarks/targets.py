"""The targets, and whether a run's figures meet them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

Figures = Mapping[str, Any]

SIZES = {"bulk": "50 a request", "single": "1 a request"}
_FLAT_SHARE = 0.02
_SENT_ENOUGH = 9
"""Below this multiple of the peak, the generator fell short and the surge proves nothing."""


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


def steepest(times: Sequence[float]) -> float:
    """The largest multiple between a time and the next."""
    return max(longer / shorter for shorter, longer in pairwise(times))


def _multiple(racers: Figures, ours: str, baseline: str, measure: str, target: int) -> Verdict:
    """A baseline counts in whichever way of using the cores suits it best."""
    theirs = max(racers[f"{baseline}_{way}"]["items_per_s"] for way in ("one_process", "each_core"))
    ratio = racers[ours]["items_per_s"] / theirs
    return Verdict(
        measure, f"{target}×", f"{ratio:.1f}×", ratio >= target and not racers[ours]["errors"]
    )


def _text(racers: Figures) -> Iterator[Verdict]:
    bulk = "`/v1/toxicity`, 50 a request, against BERT-base"
    yield _multiple(racers, "toxicity_bulk", "bert", f"{bulk}: the floor", 10)
    yield _multiple(racers, "toxicity_bulk", "bert", f"{bulk}: the goal", 30)
    single = "`/v1/toxicity`, 1 a request, 32 callers, against BERT-base"
    yield _multiple(racers, "toxicity_single", "bert", single, 20)
    analyze = "`/v1/analyze`, 50 a request, against three BERT-base pipelines"
    yield _multiple(racers, "analyze_bulk", "three_berts", analyze, 20)
    share = racers["toxicity_bulk"]["items_per_s"] / racers["engine"]["items_per_s"]
    yield Verdict("Service against the bare engine, in bulk", "85%", f"{share:.1%}", share >= 0.85)
    for size, label in SIZES.items():
        ours = racers[f"toxicity_{size}"]
        if theirs := racers.get(f"infinity_{size}"):
            ratio = ours["items_per_s"] / theirs["items_per_s"]
            p99_share = ours["latency_ms"]["p99"] / theirs["latency_ms"]["p99"]
            yield Verdict(
                f"Against infinity-emb, {label}",
                "ahead in throughput and p99",
                f"{ratio:.1f}× the throughput, {p99_share:.0%} of the p99",
                ratio > 1 and p99_share < 1 and not ours["errors"],
            )


def _bots(racers: Figures) -> Iterator[Verdict]:
    if "rabbit_each_core" in racers:
        for ours, name in (("classifier", "Bots from events, offline"), ("served", "`/v1/bots`")):
            yield _multiple(racers, ours, "rabbit", f"{name}, against rabbit-ng offline", 10)


def _overload(figures: Figures) -> Iterator[Verdict]:
    for size, label in SIZES.items():
        surge, name = figures[size], f"Ten times capacity, {label}"
        share, recovery_s = surge["share_of_peak"], surge["recovery_s"]
        sent = surge["sent_requests_per_s"] / surge["peak_requests_per_s"]
        others = sum(n for kind, n in surge["outcomes"].items() if kind not in ("ok", "429", "504"))
        yield Verdict(
            f"{name}: successes",
            "80% of peak",
            f"{share:.1%}" + (f", with only {sent:.1f}× sent" if sent < _SENT_ENOUGH else ""),
            share >= 0.8 and sent >= _SENT_ENOUGH,
        )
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
    if peaks := [part["memory"]["peak_mb"] for part in parts.values()]:
        most = max(peaks)
        yield Verdict("Memory, whole service", "under 1,000 MB", f"{most:.0f} MB", most < 1000)
    if soak := parts.get("soak"):
        outcomes, final_mb = soak["outcomes"], soak["memory"]["rss_mb"]
        # A service that does no work has no reason to grow.
        failed = sum(outcomes.values()) - outcomes.get("ok", 0) - soak["meant_to_fail"]
        yield Verdict(
            f"Memory growth in a soak of {soak['seconds']:g} s",
            f"under {_FLAT_SHARE:.0%}",
            f"{soak['growth_mb']:+.1f} MB of {final_mb:.0f} MB"
            + (f", with {failed:,} requests failing" if failed else ""),
            soak["growth_mb"] < _FLAT_SHARE * final_mb and not failed,
        )


def _length(figures: Figures) -> Iterator[Verdict]:
    ratio, shape = max((steepest(times), name) for name, times in figures["text_ms"].items())
    target = "at most 12× the time"
    yield Verdict(
        "A text ten times longer, worst shape", target, f"{ratio:.1f}× ({shape})", ratio <= 12
    )
    ratio = steepest(figures["thread_ms"])
    yield Verdict("A thread ten times longer", target, f"{ratio:.1f}×", ratio <= 12)
