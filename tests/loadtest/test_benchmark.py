"""The benchmark's own instruments. No test here judges a speed."""

import json
import subprocess
import sys
from itertools import repeat
from random import Random
from statistics import mean

import pytest

from benchmarks import corpus, results, targets, traffic
from benchmarks.bench import ROOT
from benchmarks.parts.length import SHAPES
from benchmarks.parts.overload import recovery_s
from comity.errors import BadInput
from comity.loadtest.scenario import CONNECTION_FAILED, OK, TIMEOUT, Sample
from tests.loadtest.stand_ins import http_stand_in
from tests.servers import free_port


def test_any_stretch_of_the_corpus_has_the_lengths_of_the_whole():
    random = Random(0)
    lengths = sorted(random.lognormvariate(4, 0.8) for _ in range(10_000))
    order = corpus.interleaved(lengths)
    assert sorted(order) == lengths
    for start in range(0, 10_000, 200):
        assert mean(order[start : start + 200]) == pytest.approx(mean(lengths), rel=0.08)


def test_callers_read_whole_answers_and_keep_their_statuses():
    requests = [traffic.post("/", {"n": n}) for n in range(12)]
    with http_stand_in(statuses=(200, 429, 504), content=b"x" * 500_000) as server:
        samples = traffic.in_turn(server.port, requests, callers=3, seconds=60)
    assert sorted(s.outcome for s in samples) == ["429"] * 4 + ["504"] * 4 + [OK] * 4
    assert sorted(json.loads(body)["n"] for body in server.bodies) == list(range(12))


def test_arrivals_keep_their_schedule_however_slow_the_answers():
    with http_stand_in(hold_for=11) as server:
        phases = [(10, 0.2), (100, 0.1)]
        samples = traffic.on_schedule(server.port, repeat(traffic.post("/", {})), phases)
    expected = [0, 0.1, *(0.2 + n / 100 for n in range(10))]
    assert sorted(sample.due_s for sample in samples) == pytest.approx(expected, abs=1e-6)
    assert server.most_at_once >= 11


def test_requests_without_an_answer_are_counted(monkeypatch):
    requests = [traffic.post("/", {})] * 3
    refused = traffic.in_turn(free_port(), requests, callers=2, seconds=60)
    assert [sample.outcome for sample in refused] == [CONNECTION_FAILED] * 3
    with http_stand_in(delay_s=30) as server:
        traffic.in_turn(server.port, requests[:1], callers=1, seconds=60)
        monkeypatch.setattr(traffic, "_TIMEOUT_S", 0)
        unanswered = traffic.in_turn(server.port, requests, callers=3, seconds=60)
    assert [sample.outcome for sample in unanswered] == [TIMEOUT] * 3


@pytest.mark.parametrize(("slow_until", "expected"), [(10, 0), (12.45, 2.5), (18, None)])
def test_recovery_is_when_latency_stays_normal(slow_until, expected):
    times = [10 + n / 10 for n in range(80)]
    samples = [Sample(time, 0, 3 if time < slow_until else 0.01, OK) for time in times]
    assert recovery_s(samples, 10, 8, normal_s=0.01) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_has_the_size_asked_for(shape):
    assert len(SHAPES[shape](2620).encode()) == 2620


def racers(**rates):
    return {name: {"items_per_s": rate, "errors": {}} for name, rate in rates.items()}


def judged(word, **parts):
    memory = {"memory": {"rss_mb": 500, "peak_mb": 600}}
    verdicts = targets.verdicts({name: memory | part for name, part in parts.items()})
    return [(verdict.measured, verdict.met) for verdict in verdicts if word in verdict.measure]


@pytest.mark.parametrize(("one", "each"), [(10, 6), (6, 10)])
def test_a_baseline_counts_at_its_best(one, each):
    race = racers(rabbit_one_process=one, rabbit_each_core=each, classifier=100, served=99)
    assert judged("rabbit-ng", bots={"contenders": race}) == [("10.0×", True), ("9.9×", False)]


def test_a_surge_that_was_not_delivered_proves_nothing():
    surge = {"peak_requests_per_s": 100, "share_of_peak": 0.9, "recovery_s": 1, "outcomes": {}}
    overload = {
        "bulk": surge | {"sent_requests_per_s": 1000},
        "single": surge | {"sent_requests_per_s": 400},
    }
    assert judged("successes", overload=overload) == [
        ("90.0%", True),
        ("90.0%, with only 4.0× sent", False),
    ]


@pytest.mark.parametrize(
    ("growth_mb", "succeeded", "met"), [(9, 90, True), (11, 90, False), (0, 40, False)]
)
def test_memory_is_flat_only_if_the_work_was_done(growth_mb, succeeded, met):
    outcomes = {OK: succeeded, "400": 100 - succeeded}
    soak = {"seconds": 600, "growth_mb": growth_mb, "outcomes": outcomes, "meant_to_fail": 10}
    assert judged("growth", soak=soak)[0][1] is met


def test_a_part_runs_alone_and_its_figures_reach_the_page(tmp_path, monkeypatch):
    command = [sys.executable, "-m", "benchmarks", "soak", "--soak-seconds", "1"]
    command += ["--soak-rate", "10", "--output", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert done.returncode in (0, 1), done.stderr
    assert results.load(tmp_path)["soak"]["outcomes"] == {OK: 9, "400": 1}
    assert "| Memory, whole service |" in done.stdout

    page = tmp_path / "page.md"
    original = results.PAGE.read_text("utf-8")
    page.write_text(original, "utf-8")
    with pytest.raises(BadInput, match="benchmarks text bots overload length --output"):
        results.publish(tmp_path, page)
    monkeypatch.setattr(results, "Part", [results.Part.soak])
    results.publish(tmp_path, page)
    before, after = original.split(results.BEGIN)[0], original.split(results.END)[1]
    figures = f"{results.BEGIN}\n\n{done.stdout}\n{results.END}"
    assert page.read_text("utf-8") == before + figures + after
