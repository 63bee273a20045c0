"""Ten times the requests that the service can answer, and the seconds after they stop."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import median
from typing import Any

from benchmarks.bench import BULK, SINGLE_CALLERS, Bench
from benchmarks.contenders import Callers
from benchmarks.processes import Server, comity_service
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import NOT_SENT, OK, Sample
from comity.loadtest.summary import percentile

FACTOR = 10
_CALM_SHARE = 0.25
_AFTERWARDS_S = 8.0
_STEP_S = 0.5


def measure(bench: Bench) -> dict[str, Any]:
    with comity_service(bench) as service:
        surges = {
            "50 a request": _surge(bench, service, BULK, bench.bulk_callers),
            "1 a request": _surge(bench, service, 1, SINGLE_CALLERS),
        }
        memory = service.child.memory()._asdict()
    if bench.baseline:
        with comity_service(bench, bench.baseline, bench.baseline_models) as baseline:
            surges["1 a request, baseline"] = _surge(bench, baseline, 1, SINGLE_CALLERS)
    return {"surges": surges, "memory": memory}


def _surge(bench: Bench, service: Server, batch: int, callers: int) -> dict[str, Any]:
    """Find the peak, then send a quarter of it, ten times it, and a quarter again."""
    steady = Callers(service, "/v1/toxicity", "texts", bench.texts, batch, callers)
    steady.take_turn(min(1.0, bench.seconds))
    peak = steady.take_turn(bench.seconds).items_per_s / batch
    calm, surge_s = peak * _CALM_SHARE, bench.overload_seconds
    afterwards_s = min(_AFTERWARDS_S, surge_s)
    begin = afterwards_s / 2
    end = begin + surge_s
    phases = [(calm, begin), (peak * FACTOR, surge_s), (calm, afterwards_s)]
    generator = Generator(service.target, steady.requests)
    samples = generator.open_loop(phases)
    generator_s = generator.cores_used * generator.elapsed_s()

    surge = [sample for sample in samples if begin <= sample.due_s < end]
    sent = sum(s.outcome != NOT_SENT and s.due_s + s.lag_s < end for s in surge)
    answered = sum(s.outcome == OK and begin <= s.due_s + s.latency_s < end for s in samples)
    refusals = sorted(sample.latency_s for sample in surge if sample.outcome == "429")
    normal_s = percentile(sorted(s.latency_s for s in samples if s.due_s < begin), 95)
    return {
        "peak_requests_per_s": round(peak, 2),
        "sent_requests_per_s": round(sent / surge_s, 2),
        "generator_cores": round(generator_s / surge_s, 2),
        "share_of_peak": round(answered / surge_s / peak, 3),
        "outcomes": dict(Counter(sample.outcome for sample in surge)),
        "refusal_p50_ms": round(median(refusals) * 1000, 1) if refusals else None,
        "generator_lag_p99_ms": round(percentile(sorted(s.lag_s for s in surge), 99) * 1000, 1),
        "normal_p95_ms": round(normal_s * 1000, 1),
        "recovery_s": recovery_s(samples, end, afterwards_s, normal_s),
    }


def recovery_s(
    samples: Sequence[Sample], end: float, watched_s: float, normal_s: float
) -> float | None:
    """The time after `end` from which every half second is normal; None if it never comes.

    A half second is normal when all that was sent in it succeeded, with a median latency of at
    most twice `normal_s`.
    """
    steps = defaultdict(list)
    for sample in samples:
        if sample.due_s >= end:
            steps[int((sample.due_s - end) / _STEP_S)].append(sample)
    abnormal = [
        step
        for step, sent in steps.items()
        if any(sample.outcome != OK for sample in sent)
        or median(sample.latency_s for sample in sent) > 2 * normal_s
    ]
    last = max(abnormal, default=-1)
    if last >= min(max(steps, default=-1), ceil(watched_s / _STEP_S) - 1):
        return None
    return (last + 1) * _STEP_S
