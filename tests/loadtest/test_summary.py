import pytest

from comity.loadtest.scenario import OK, Sample, Stage
from comity.loadtest.summary import Latency, Objectives, summarize

STAGE = Stage("toxicity", batch=10, duration_s=2, rate=50)


def summary(samples, cpu_share=0.1, **objectives):
    return summarize(STAGE, samples, 2, cpu_share, Objectives(**objectives))


def steady():
    """A hundred successes of 1 to 100 ms, and 25 refusals."""
    good = [Sample(n / 100, 0, n / 1000, OK) for n in range(1, 101)]
    return good + [Sample(1.5, 0, 0.0001, "429")] * 25


def test_figures_leave_failures_out_of_latency_and_throughput():
    result = summary(steady())
    assert result.latency_ms == Latency(50, 95, 99, 100)
    assert (result.requests, result.errors, result.error_rate) == (125, {"429": 25}, 0.2)
    assert (result.requests_per_s, result.items_per_s) == (50, 500)
    assert [(s.succeeded_per_s, s.failed_per_s) for s in result.timeline] == [(90, 0), (10, 25)]


def test_the_warm_up_does_not_count():
    result = summary([Sample(-2, 0, 1, OK), Sample(-1, 0, 0.1, "503"), Sample(0, 0, 0.01, OK)])
    assert (result.requests, result.errors, result.latency_ms.max) == (1, {}, 10)


def test_a_backlog_counts_in_latency_and_not_in_throughput():
    result = summary([Sample(0, 0, 0.1, OK), Sample(1, 0, 9, OK)])
    assert (result.latency_ms.p99, result.requests_per_s) == (9000, 0.5)


@pytest.mark.parametrize(
    ("objective", "met", "missed"),
    [
        ("max_p50_ms", 50, 49),
        ("max_p95_ms", 95, 94),
        ("max_p99_ms", 99, 98),
        ("max_error_rate", 0.2, 0),
        ("min_throughput", 500, 501),
    ],
)
def test_each_objective_holds_up_to_its_limit(objective, met, missed):
    assert not summary(steady(), **{objective: met}).missed
    assert len(summary(steady(), **{objective: missed}).missed) == 1


def test_a_struggling_generator_is_told_apart_from_a_slow_service():
    assert not summary(steady()).warnings
    assert "whole core" in summary(steady(), cpu_share=0.98).warnings[0]
    assert "300 ms or more late" in summary([Sample(0, 0.3, 0.31, OK)]).warnings[0]
