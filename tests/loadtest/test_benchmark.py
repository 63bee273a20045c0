"""The benchmark's own instruments. No test here judges a speed."""

import json
import subprocess
import sys
from itertools import repeat
from random import Random
from statistics import mean

import pytest

from benchmarks import corpus, report, traffic
from benchmarks.bench import ROOT
from benchmarks.parts.length import SHAPES
from benchmarks.parts.overload import recovery_s
from comity.loadtest.scenario import OK, Sample
from tests.loadtest.stand_ins import http_stand_in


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
    with http_stand_in(delay_s=0.5) as server:
        phases = [(10, 0.2), (100, 0.1)]
        samples = traffic.on_schedule(server.port, repeat(traffic.post("/", {})), phases)
    expected = [0, 0.1, *(0.2 + n / 100 for n in range(10))]
    assert sorted(sample.due_s for sample in samples) == pytest.approx(expected, abs=1e-6)
    assert server.most_at_once > 2


@pytest.mark.parametrize(("slow_until", "expected"), [(10, 0), (12.45, 2.5), (18, None)])
def test_recovery_is_when_latency_stays_normal(slow_until, expected):
    times = [10 + n / 10 for n in range(80)]
    samples = [Sample(time, 0, 3 if time < slow_until else 0.01, OK) for time in times]
    assert recovery_s(samples, 10, 8, normal_s=0.01) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_has_the_size_asked_for(shape):
    assert len(SHAPES[shape](2620).encode()) == 2620


def test_the_report_marks_a_missed_target():
    def racer(items_per_s):
        return {"items_per_s": items_per_s, "errors": {}}

    racers = {"rabbit": racer(10), "classifier": racer(100), "served": racer(99)}
    verdicts = report.verdicts({"bots": {"contenders": racers}})
    assert [(v.measured, v.met) for v in verdicts] == [("10.0×", True), ("9.9×", False)]


def test_a_run_writes_its_figures(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "soak", "--soak-seconds", "1"]
    done = subprocess.run(
        [*command, "--output", tmp_path], cwd=ROOT, capture_output=True, text=True
    )

    assert done.returncode in (0, 1), done.stderr
    soak = json.loads((tmp_path / "results.json").read_text())["parts"]["soak"]
    assert soak["outcomes"] == {OK: 9, "400": 1}
    assert "| Memory, whole service |" in (tmp_path / "results.md").read_text()
