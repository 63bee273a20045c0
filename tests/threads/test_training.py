"""Training on a community's labels, and training the escalation model."""

import csv
import json
import random

import pytest

from comity.errors import BadInput
from comity.offline.threads.sources.reading import read_threads
from comity.threads import ThreadAssessor
from comity.threads.layers import stack_layers, word_rows, words_of
from comity_training.cli import main
from comity_training.data.rows import Row
from comity_training.metrics import auc
from comity_training.threads import conversation
from comity_training.threads.escalation import Said, export_forecast, moments_of, train_forecast
from comity_training.threads.false_alarms import false_alarm_table
from comity_training.threads.generated import generate_threads
from comity_training.threads.labelled import labelled_threads
from tests.threads.samples import CALM, INSULT, REVIEW, assert_explained, request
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


@pytest.mark.parametrize("encoding", ["words", "vectors"])
def test_only_the_layered_model_learns_who_said_what(generated, analyzer, encoding):
    corpus = conversation.encode(generated, encoding, analyzer)
    targets = corpus.targets(corpus.part(held_out=True))
    epochs = {"words": 10, "vectors": 30}[encoding]
    layered = conversation.train(corpus, epochs=epochs).predictions
    blind = conversation.train(corpus, role_blind=True, epochs=epochs).predictions
    for label, truth in zip(corpus.labels, targets.T, strict=True):
        assert auc(truth, layered[label]) > 0.9
        assert auc(truth, blind[label]) == pytest.approx(0.5, abs=0.02)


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


def test_a_forecast_looks_three_messages_ahead_and_no_further():
    thread = [Said(uncivil, index / 10) for index, uncivil in enumerate([1, 0, 0, 0, 1, 0])]
    moments = moments_of([thread])
    assert [moment.escalated for moment in moments] == [False, True, True, True, False]
    assert moments[1].scores == [0.0, 0.1]


def simulated(count, seed, *, moods):
    """Threads whose rate of incivility is their own, or else set by the previous message."""
    generator = random.Random(seed)
    threads = []
    for _ in range(count):
        rate, thread = generator.choice([0.03, 0.5]), []
        for _ in range(10):
            uncivil = int(generator.random() < rate)
            rate = rate if moods else (0.03, 0.8)[uncivil]
            noise = generator.random() * (0.6 if moods else 0)
            thread.append(Said(uncivil, 0.4 * uncivil + noise))
        threads.append(thread)
    return threads


def test_validation_alone_chooses_and_the_training_scores_are_not_trusted(tmp_path):
    train, validation = simulated(40, 1, moods=True), simulated(20, 2, moods=True)
    outcome = train_forecast(train, validation, simulated(20, 3, moods=True))
    assert outcome.forecast.source == "model"
    assert outcome.test.model.value > outcome.test.baseline.value

    unscored = [[Said(said.uncivil, None) for said in thread] for thread in train]
    again = train_forecast(unscored, validation, simulated(5, 4, moods=False))
    assert (again.forecast, again.threshold) == (outcome.forecast, outcome.threshold)

    manifest = export_forecast(
        outcome, tmp_path, ["tone-1"], lambda assessor: assessor.infos[0]["version"] * 2
    )
    assert ThreadAssessor(tmp_path).infos[0]["thresholds"] == {"escalation": outcome.threshold}
    card = (tmp_path / "threads" / "README.md").read_text("utf-8")
    assert str(outcome.test.model) in card and manifest.version * 2 in card


def test_false_alarms_are_counted_by_the_length_of_the_thread(analyzer):
    texts = {"short": [REVIEW], "rude": [INSULT] * 3, "long": [REVIEW] * 5}
    rows = [Row("set", name, text, 0, thread=name) for name in texts for text in texts[name]]
    assert false_alarm_table(rows, ThreadAssessor(), analyzer).splitlines()[2:] == [
        "| 1 to 4 | 2 | 1 | 1 | 1 |",
        "| 5 to 19 | 1 | 0 | 0 | 0 |",
        "| 20 or more | 0 | 0 | 0 | 0 |",
        "| Any number | 3 | 1 | 1 | 1 |",
    ]


def test_the_baseline_ships_when_history_does_not_help_on_validation():
    # Each of these is uncivil at first and calm ever after, or the reverse: the past misleads.
    validation = [
        [Said(k, 0.1 + 0.8 * k) for k in [first] * 2 + [1 - first] * 8] for first in (0, 1)
    ]
    outcome = train_forecast(simulated(40, 1, moods=True), validation, validation)
    assert outcome.validation.gain.value <= 0
    assert outcome.forecast.source == "latest_message"
    assert outcome.forecast.score([0.9, 0.1]).contributions[0] == 0


def test_calm_validation_threads_cannot_choose():
    calm = [[Said(0, 0.1)] * 3]
    with pytest.raises(BadInput, match="both calm and escalating"):
        train_forecast(calm, calm, calm)
