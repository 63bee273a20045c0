"""Training on a community's labels, and training the escalation model."""

import csv
import json
import random
import re

import pytest

from comity.errors import BadInput
from comity.offline.threads.sources.reading import read_threads
from comity.threads import ThreadAssessor
from comity.threads.layers import stack_layers, word_rows, words_of
from comity_training.cli import main
from comity_training.data.rows import Row
from comity_training.metrics import auc, calibration_error
from comity_training.threads import conversation
from comity_training.threads.escalation import (
    Scored,
    export_forecast,
    fit_forecast,
    moments_of,
    score_threads,
)
from comity_training.threads.figures import figures_of, like_length_auc
from comity_training.threads.generated import generate_threads
from comity_training.threads.labelled import labelled_threads
from tests.papers.tiny import example
from tests.threads.samples import CALM, INSULT, REVIEW, analysis, assert_explained, request
from tests.threads.test_sources import EXPECTED, pull, serve_pull


def write_threads(path, threads):
    path.write_text("\n".join(map(json.dumps, threads)))
    return path


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path = write_threads(tmp_path_factory.mktemp("generated") / "t.jsonl", generate_threads(150))
    return labelled_threads(read_threads([str(path)]))


def test_each_message_is_null_in_the_other_sides_layer():
    rows = word_rows([words_of("Fix it!"), words_of("no " * 600)], {"fix": 2, "no": 3})
    layers = stack_layers(rows, ["author", "reviewer"])
    assert layers.shape == (2, 512, 2)
    assert layers[0, :4, 0].tolist() == [2, 1, 1, 0]
    assert (layers[1, :, 1] == 3).all()
    assert not layers[0, :, 1].any() and not layers[1, :, 0].any()


def test_only_the_layered_model_learns_who_said_what_from_vectors(generated, analyzer):
    corpus = conversation.encode(generated, "vectors", analyzer)
    targets = corpus.targets(corpus.part(held_out=True))
    layered = conversation.train(corpus).predictions
    blind = conversation.train(corpus, role_blind=True).predictions
    for label, truth in zip(corpus.labels, targets.T, strict=True):
        assert auc(truth, layered[label]) > 0.9
        assert auc(truth, blind[label]) == pytest.approx(0.5, abs=0.02)


def test_the_manuals_example_tells_the_variants_apart(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, (code, out, _) = (command(main, *words) for words in example("research/role-layers.md"))
    found = re.findall(r"\| 50 \| (role-\w+) \| ([\d.]+)", out)
    assert code == 0
    assert [(name, float(value)) for name, value in found] == 2 * [
        ("role-layered", pytest.approx(1, abs=0.02)),
        ("role-blind", pytest.approx(0.5, abs=0.02)),
    ]


def test_a_sheet_holds_a_repositorys_pull_requests_and_reads_back(command, github, tmp_path):
    github.serve("/repos/o/r/pulls", [pull() | {"title": "", "body": "=cmd() café"}])
    serve_pull(github)
    sheet = tmp_path / "sheet.csv"
    assert command(main, "sheet", "o/r", "--output", sheet)[0] == 0
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == ["'=cmd() café", "review", "reply"]
    assert "ana" not in sheet.read_text("utf-8")
    assert labelled_threads(read_threads([str(sheet)])) == []

    rows[0]["constructive"], rows[2]["inclusive"] = " Yes.", "not inclusive"
    with sheet.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows[::-1])
    (thread,) = labelled_threads(read_threads([str(sheet)]))
    assert [(t.role, t.text) for t in thread.turns] == [("author", "=cmd() café"), *EXPECTED[1:]]
    assert thread.labels == {"constructive": True, "inclusive": False}
    code, _, errors = command(main, "sheet", "o/r", "--output", sheet)
    assert code == 2 and "may hold labels" in errors


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,maybe,hi", "thread 1: inclusive is 'maybe'"),
        ("1,-1,hi", "thread 1: inclusive is '-1'"),
        ("1,yes,hi\n1,no,ho", "yes in one row and no in another"),
        ("1,,hi", "no thread is labelled"),
        ("1,yes,hi\n2,no,ho", "at least 3 of each"),
    ],
)
def test_unusable_labels_are_refused_with_the_cause(command, tmp_path, rows, cause):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"thread,inclusive,text\n{rows}\n")
    code, _, errors = command(main, "fit", sheet, "--output", tmp_path / "models")
    assert code == 2 and cause in errors
    assert not (tmp_path / "models").exists()


def test_what_the_service_would_not_assess_is_not_learned_or_measured(tmp_path, analyzer):
    polish = "Ta poprawka jest okropna i nikt nie powinien jej używać."
    threads = [
        {"id": n, "inclusive": True, "messages": [{"author": "a", "text": t} for t in texts]}
        for n, texts in enumerate([[polish], [polish, REVIEW]])
    ]
    labelled = labelled_threads(read_threads([str(write_threads(tmp_path / "t.jsonl", threads))]))
    for encoding, expected in (("words", [polish, REVIEW]), ("vectors", [REVIEW])):
        (kept,) = conversation.readable(labelled, encoding, analyzer)
        assert [turn.text for turn in kept.turns] == expected
    with pytest.raises(BadInput, match="language that Comity reads"):
        conversation.readable(labelled[:1], "words", analyzer)


def test_a_model_trained_on_one_label_answers_it_and_leaves_the_other(command, tmp_path, analyzer):
    threads = [thread | {"inclusive": None} for thread in generate_threads(100)]
    labelled, models = write_threads(tmp_path / "t.jsonl", threads), tmp_path / "models"
    options = ("--output", models, "--encoding", "words", "--no-compare")
    code, out, _ = command(main, "fit", labelled, *options)
    assert code == 0 and "| constructive |" in out
    assert "| role-layered |" in (models / "conversation" / "README.md").read_text("utf-8")

    twins = generate_threads(1, seed=1)
    response = ThreadAssessor(models).assess_locally(request(*twins, {"messages": []}), analyzer)
    assert response["models"]["conversation"].startswith("conversation-")
    for thread, result in zip(twins, response["results"], strict=False):
        assert (result["constructive"]["label"] == "constructive") == thread["constructive"]
    for result in response["results"]:
        assert result["constructive"]["source"] == "model"
        assert result["inclusive"]["source"] == "combination"
        assert_explained(result)


def test_a_model_on_vectors_takes_its_encoder_along(command, tmp_path, analyzer):
    labelled, models = write_threads(tmp_path / "t.jsonl", generate_threads(8)), tmp_path / "models"
    code, out, _ = command(main, "fit", labelled, "--output", models, "--epochs", 1)
    assert code == 0 and "role-blind" in out and "built-in combination" in out
    copy = json.loads((models / "conversation/incivility/manifest.json").read_text())
    response = ThreadAssessor(models).assess_locally(request(CALM), analyzer)
    assert response["models"]["incivility"] == copy["version"]
    assert response["results"][0]["warnings"] == []


def scored(flags, *, heated=True):
    analyses = [analysis(uncivil=0.9 * flag, severity=3.5 * flag) for flag in flags]
    return Scored(heated, analyses, flags)


def simulated(count, seed):
    """Threads that each have their own rate of incivility."""
    generator = random.Random(seed)
    rates = [generator.choice([0.02, 0.3]) for _ in range(count)]
    return [
        scored(
            [generator.random() < rate for _ in range(generator.randint(8, 12))], heated=rate > 0.1
        )
        for rate in rates
    ]


def test_a_forecast_looks_three_messages_ahead_and_no_further():
    thread = scored([1, 0, 0, 0, 1, 0])
    moments = list(moments_of([thread]))
    assert [moment.flag_follows for moment in moments] == [False, True, True, True, False]
    assert moments[1].so_far == thread.analyses[:2]


def test_the_forecast_is_calibrated_on_new_threads_and_is_served_with_its_figures(tmp_path):
    forecast, threshold = fit_forecast(simulated(300, 1))
    unseen = simulated(200, 2)
    moments = list(moments_of(unseen))
    values = [forecast.of(moment.so_far).value for moment in moments]
    assert calibration_error([moment.flag_follows for moment in moments], values, bins=4) < 0.06

    figures = figures_of(unseen[:20], forecast, threshold, seed=0)
    manifest = export_forecast(forecast, threshold, tmp_path, ["tone-1"], figures)
    assert ThreadAssessor(tmp_path).infos[0]["thresholds"] == {"escalation": threshold}
    card = (tmp_path / "threads" / "README.md").read_text("utf-8")
    assert figures in card and manifest.version in card
    aucs = dict(re.findall(r"^\| (`\w+ive`|The count of messages) \| ([\d.]+)", card, re.M))
    assert float(aucs["`constructive`"]) > 0.8 > float(aucs["The count of messages"])


def test_only_threads_of_like_length_are_compared():
    heated = [True, True, False, False, False]
    # The long calm thread outscores both heated ones, but is like neither in length.
    rows = [(0.9, 4), (0.2, 10), (0.1, 5), (0.2, 8), (1.0, 40)]
    assert like_length_auc(heated, rows) == 0.75


def test_rows_are_grouped_into_threads_and_an_unread_thread_is_left_out(analyzer):
    texts = {"ehsani": [REVIEW, INSULT], "calm_threads": [REVIEW], "empty": [""]}
    rows = [Row(name, name, text, 0, thread=name) for name in texts for text in texts[name]]
    found = [(t.heated, [a["flagged"] for a in t.analyses]) for t in score_threads(rows, analyzer)]
    assert found == [(True, [False, True]), (False, [False])]


def test_calm_validation_threads_cannot_fit_a_forecast():
    with pytest.raises(BadInput, match="both calm and escalating"):
        fit_forecast([scored([0, 0, 0], heated=False)])
