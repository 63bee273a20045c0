"""The benchmark's own instruments. No test here judges a speed."""

import subprocess
import sys
from random import Random
from statistics import mean

import pytest

from benchmarks import corpus
from benchmarks.bench import ROOT
from benchmarks.compare import paired_rates
from benchmarks.length import SHAPES
from benchmarks.servers import Server, comity, text_requests
from comity.errors import Unavailable
from comity.loadtest.scenario import Target
from comity_training.data.split import fold
from tests.loadtest.stand_ins import http_stand_in

REQUESTS = text_requests("/", list(map(str, range(200))), 1)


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
    rows = "".join(f"{n},{n}a,comment {n}\n{n},{n}b, \n" for n in range(50))
    path.write_text("issue_id,comment_unique_id,text\n" + rows)
    expected = {f"comment {n}" for n in range(50) if fold(n) != 0}
    assert set(corpus.comments("calm_threads", tmp_path)) == expected and len(expected) < 50


def test_compared_services_get_the_same_requests_however_their_speeds_differ():
    with http_stand_in() as fast, http_stand_in(delay_s=0.002) as slow:
        servers = [Server(None, Target(one.url)) for one in (fast, slow)]
        rates = paired_rates(*servers, REQUESTS, callers=2, rounds=3, seconds=0.1)
    warm_up = {request.body for request in REQUESTS[:50]}
    measured = [sorted(body for body in one.bodies if body not in warm_up) for one in (fast, slow)]
    assert measured[0] == measured[1] == sorted(set(measured[0]))
    assert len(rates) == 3 <= len(measured[0])


def test_a_refusal_does_not_pass_for_speed():
    with http_stand_in(statuses=(200, 429)) as server, pytest.raises(Unavailable, match="429"):
        Server(None, Target(server.url)).rate(REQUESTS[:2], 1)


def test_each_shape_has_the_size_asked_for():
    sizes = {name: len(shape(2620).encode()) for name, shape in SHAPES.items()}
    assert sizes == dict.fromkeys(SHAPES, 2620)


def test_the_costliest_comments_have_no_sentence_that_a_first_stage_clears():
    rude = [f"You are a fucking idiot, number {n}." for n in range(6)]
    comments = corpus.never_cleared([*rude, *rude, "```\ncode\n```"])
    assert sorted(line for comment in comments for line in comment.split("\n\n")) == rude


def test_the_baseline_runs_the_other_checkouts_code(tmp_path):
    (tmp_path / "comity").mkdir()
    (tmp_path / "comity/__init__.py").touch()
    (tmp_path / "comity/__main__.py").write_text("import sys; sys.exit(f'other {sys.argv}')")
    with pytest.raises(Unavailable, match=f"log ends: other .*{tmp_path}/models"), comity(tmp_path):
        pass


def test_no_acknowledged_delivery_is_lost_to_the_kill():
    command = [sys.executable, "-m", "benchmarks", "review", "--seconds", "0.1", "--rounds", "1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (row,) = (line.split(" | ") for line in done.stdout.splitlines() if "SQLite" in line)
    assert (row[1], row[-1]) == ("10 of 10", "0 |")
