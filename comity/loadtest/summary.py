"""From a stage's samples to its figures, and whether they meet the objectives."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from comity.loadtest.scenario import NOT_SENT, OK, Sample, Stage

_BUSY_CORES = 0.9
_LATE_S = 0.05


@dataclass(frozen=True)
class Objectives:
    """What every stage must reach. Throughput counts items: texts, accounts or threads."""

    max_p50_ms: float | None = None
    max_p95_ms: float | None = None
    max_p99_ms: float | None = None
    max_error_rate: float | None = None
    min_throughput: float | None = None


@dataclass(frozen=True)
class Latency:
    """Milliseconds, over the requests that succeeded."""

    p50: float
    p95: float
    p99: float
    max: float


@dataclass(frozen=True)
class Second:
    """The requests that ended in one second of a stage; the last one may be shorter."""

    second: int
    succeeded_per_s: float
    failed_per_s: float
    latency_ms: Latency | None


@dataclass(frozen=True)
class Result:
    """One stage's figures. The JSON report holds these fields."""

    stage: Stage
    seconds: float
    requests: int
    errors: dict[str, int]
    error_rate: float
    requests_per_s: float
    items_per_s: float
    latency_ms: Latency | None
    missed: list[str]
    warnings: list[str]
    timeline: list[Second]


def percentile(ordered: Sequence[float], rank: int) -> float:
    """The nearest-rank percentile of sorted values: always one that was measured."""
    return ordered[max(0, ceil(len(ordered) * rank / 100) - 1)]


def summarize(
    stage: Stage, samples: Sequence[Sample], seconds: float, cores: float, objectives: Objectives
) -> Result:
    """Latency and errors cover every request sent after the warm-up, however late it ended.

    Throughput counts the successes that arrived within the measured `seconds`, so that a backlog
    answered afterwards does not pass for capacity. `cores` is the generator's own CPU use.
    """
    sent = [sample for sample in samples if sample.due_s >= 0]
    ended = [s for s in samples if 0 <= s.due_s + s.latency_s < seconds]
    errors = Counter(sample.outcome for sample in sent if sample.outcome != OK)
    error_rate = errors.total() / len(sent) if sent else 0.0
    latency = _latency(sent)
    requests_per_s = sum(s.outcome == OK for s in ended) / seconds if ended else 0.0
    items_per_s = requests_per_s * stage.batch
    return Result(
        stage=stage,
        seconds=round(seconds, 2),
        requests=len(sent),
        errors=dict(errors.most_common()),
        error_rate=error_rate,
        requests_per_s=round(requests_per_s, 2),
        items_per_s=round(items_per_s, 2),
        latency_ms=latency,
        missed=_missed(objectives, latency, error_rate, items_per_s),
        warnings=_warnings(sent, cores),
        timeline=_timeline(ended, seconds),
    )


def _latency(samples: Sequence[Sample]) -> Latency | None:
    ordered = sorted(sample.latency_s for sample in samples if sample.outcome == OK)
    if not ordered:
        return None
    return Latency(*(round(percentile(ordered, rank) * 1000, 2) for rank in (50, 95, 99, 100)))


def _missed(
    objectives: Objectives, latency: Latency | None, error_rate: float, items_per_s: float
) -> list[str]:
    if latency is None:
        return ["no request succeeded"]
    missed = [
        f"{name} is {value:g} ms; the objective is at most {limit:g}"
        for name, value, limit in (
            ("p50", latency.p50, objectives.max_p50_ms),
            ("p95", latency.p95, objectives.max_p95_ms),
            ("p99", latency.p99, objectives.max_p99_ms),
        )
        if limit is not None and value > limit
    ]
    if (most := objectives.max_error_rate) is not None and error_rate > most:
        missed.append(f"the error rate is {error_rate:.3g}; the objective is at most {most:g}")
    if (least := objectives.min_throughput) is not None and items_per_s < least:
        missed.append(f"throughput is {items_per_s:g} items/s; the objective is at least {least:g}")
    return missed


def _warnings(sent: Sequence[Sample], cores: float) -> list[str]:
    """Signs that the figures describe the generator rather than the service."""
    warnings = []
    if cores > _BUSY_CORES:
        warnings.append("the load generator used a whole core; run several to apply more load")
    if sent and (lag_s := percentile(sorted(s.lag_s for s in sent), 99)) > _LATE_S:
        warnings.append(
            f"the load generator sent 1% of the requests {lag_s * 1000:.0f} ms or more late, "
            "and the latencies include that delay"
        )
    if any(sample.outcome == NOT_SENT for sample in sent):
        warnings.append("too many requests were waiting for an answer; lower --timeout or --rate")
    return warnings


def _timeline(ended: Sequence[Sample], seconds: float) -> list[Second]:
    by_second = defaultdict(list)
    for sample in ended:
        by_second[int(sample.due_s + sample.latency_s)].append(sample)
    timeline = []
    for second in range(ceil(seconds)):
        samples, width = by_second[second], min(1.0, seconds - second)
        good = sum(sample.outcome == OK for sample in samples)
        rates = round(good / width, 2), round((len(samples) - good) / width, 2)
        timeline.append(Second(second, *rates, _latency(samples)))
    return timeline
