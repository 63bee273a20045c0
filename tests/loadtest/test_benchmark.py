"""The benchmark's own instruments. No test here judges a speed."""

import subprocess
import sys
from random import Random
from statistics import mean
from types import SimpleNamespace

import pytest

from benchmarks import corpus, report, results
from benchmarks.bench import ROOT
from benchmarks.contenders import Callers
from benchmarks.parts.compare import paired_turns
from benchmarks.parts.length import SHAPES
from benchmarks.parts.overload import recovery_s
from comity.artifacts import bundled_models
from comity.loadtest.scenario import OK, Sample, Target
from comity_training.data.split import fold
from tests.loadtest.stand_ins import http_stand_in


def test_any_stretch_of_the_corpus_has_the_lengths_of_the_whole():
    random = Random(0)
    lengths = sorted(random.lognormvariate(4, 0.8) for _ in range(10_000))
    order = corpus.interleaved(lengths)
    assert sorted(order) == lengths
    for start in range(0, 10_000, 200):
        assert mean(order[start : start + 200]) == pytest.approx(mean(lengths), rel=0.08)


def test_compared_comments_leave_out_the_test_fold(tmp_path):
    path = tmp_path / "calm_threads/dataset/representative_conversations.csv"
    path.parent.mkdir(parents=True)
    path.write_text("issue_id,text\n" + "".join(f"{n},comment {n}\n{n}, \n" for n in range(50)))
    expected = {f"comment {n}" for n in range(50) if fold(n) != 0}
    assert set(corpus.load_calm_comments(tmp_path)) == expected and len(expected) < 50


def test_compared_services_get_the_same_requests_however_their_speeds_differ():
    texts = list(map(str, range(10_000)))
    with http_stand_in() as fast, http_stand_in(delay_s=0.002) as slow:
        sides = {
            name: Callers(SimpleNamespace(target=Target(server.url)), "/", "texts", texts, 1, 2)
            for name, server in (("fast", fast), ("slow", slow))
        }
        turns = paired_turns(sides, rounds=3, seconds=0.1)
    assert sorted(fast.bodies) == sorted(slow.bodies) == sorted(set(fast.bodies))
    assert [turn.items for turn in turns["fast"]] == [turn.items for turn in turns["slow"]]


@pytest.mark.parametrize(("slow_until", "expected"), [(10, 0), (12.45, 2.5), (18, None)])
def test_recovery_is_when_latency_stays_normal(slow_until, expected):
    times = [10 + n / 10 for n in range(80)]
    samples = [Sample(time, 0, 3 if time < slow_until else 0.01, OK) for time in times]
    assert recovery_s(samples, 10, 8, normal_s=0.01) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_has_the_size_asked_for(shape):
    assert len(SHAPES[shape](2620).encode()) == 2620


@pytest.mark.parametrize(("one", "each"), [(10, 6), (6, 10)])
def test_a_multiple_is_of_the_peer_at_its_fastest(one, each):
    rates = {"rabbit_one_process": one, "rabbit_each_core": each, "served": 99}
    contenders = {
        name: {"items_per_s": rate, "rounds": [rate], "latency_ms": None}
        for name, rate in rates.items()
    }
    bots = {"contenders": contenders, "conditions": {}, "other_programs_cores": 0}
    assert "| 9.9× |" in report.markdown({"bots": bots})


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_part_runs_alone_and_replaces_only_its_own_figures(tmp_path):
    done = benchmark("soak", "--soak-seconds", 1, "--soak-rate", 10, "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    assert results.load(tmp_path)["soak"]["outcomes"] == {OK: 9, "400": 1}

    assert (tmp_path / "results.md").read_text("utf-8") == done.stdout


def test_the_report_names_the_machine_once():
    contenders = {"served": {"items_per_s": 1, "rounds": [1], "latency_ms": None}}
    part = {"contenders": contenders, "model": "a", "memory": {"peak_mb": 1}}
    part |= {"conditions": {"Machine": "abacus", "Turns": "three"}, "other_programs_cores": 0}
    page = report.markdown({"bots": part, "imported": part})
    assert (page.count("abacus"), page.count("three")) == (1, 2)


def test_the_costliest_comments_have_no_sentence_that_a_first_stage_clears():
    rude = [f"You are a fucking idiot, number {n}." for n in range(6)]
    comments = corpus.never_cleared([*rude, *rude, "```\ncode\n```"], bundled_models())
    assert sorted(line for comment in comments for line in comment.split("\n\n")) == rude


def test_the_baseline_runs_the_other_checkouts_code(tmp_path):
    (tmp_path / "comity").mkdir()
    (tmp_path / "comity/__init__.py").touch()
    (tmp_path / "comity/__main__.py").write_text("import sys; sys.exit(f'other {sys.argv[-1]}')")
    done = benchmark("compare", "--baseline", tmp_path, "--output", tmp_path)
    assert done.returncode == 3
    assert f"baseline did not start. Its log ends: other {tmp_path / 'models'}" in done.stderr
