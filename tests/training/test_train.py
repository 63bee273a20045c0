import json
import subprocess
import sys

import pytest
import torch

from comity import Analyzer
from comity.artifacts import find_model, verify_model
from comity.errors import BadInput, InferenceFailed
from comity.inference.loading import load_text_model
from comity_training.data.own import load_own
from comity_training.data.split import fold
from comity_training.data.written import load_written
from comity_training.encoder import fit, pipeline, weights
from comity_training.encoder.export import check_agreement, reopen
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Recipe, load_recipe
from comity_training.encoder.supervision import examples_of
from comity_training.folders import replacing
from tests.inference.test_artifacts import STORED
from tests.training.tiny import MARKER, write_labels, write_recipe

PROBES = [f"this patch is a {MARKER} now", "this patch looks a test now"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_recipe(folder)
    write_labels(folder / "labels.csv")
    return folder


def train(folder, output, rows=None, start_from=None):
    sets = {"own": rows or load_own(folder / "labels.csv")}
    recipe = load_recipe(str(folder / "tiny.toml"))
    return pipeline.train(recipe, sets, output / "models", output / "runs", start_from)


@pytest.fixture(scope="module")
def trained(folder):
    return train(folder, folder)


def labels(models, texts):
    results = Analyzer(models).analyze(texts, ["toxicity"])["results"]
    return [result["toxicity"]["label"] for result in results]


def test_a_model_learns_own_labels_and_is_served_from_its_export(folder, trained):
    assert labels(folder / "models", PROBES) == ["toxic", "not_toxic"]
    assert trained.provenance["sets"] == ["own", "written"]
    assert trained.version in (folder / "models" / "toxicity" / "README.md").read_text()
    assert "spareaa" not in (folder / "models" / "toxicity" / "tokenizer.json").read_text()


def test_a_broken_run_resumes_and_fold_0_changes_nothing(folder, trained, tmp_path, monkeypatch):
    rows = [row for row in load_own(folder / "labels.csv") if fold(row.key) != 0]
    steps, collate = [], fit.collate

    def break_at_step_20(*arguments):
        steps.append(arguments)
        if len(steps) == 20:
            raise KeyboardInterrupt
        return collate(*arguments)

    monkeypatch.setattr(fit, "collate", break_at_step_20)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fit, "_CHECKPOINT_SECONDS", 0)
        train(folder, tmp_path, rows)
    assert train(folder, tmp_path, rows).version == trained.version
    assert steps[20][0] == steps[19][0]


def test_the_commands_carry_on_from_a_stored_model_and_measure_it(folder, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "comity_training", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    own = write_labels(tmp_path / "other.csv", marker="merge")
    start = ["--start-from", STORED / "toxicity"]
    run("train", folder / "tiny.toml", "--own", own, "--output", "mine", *start)
    printed = run("evaluate", "toxicity", "--own", own, "--models", "mine", "--json").stdout
    figures = {line["measure"]: line for line in map(json.loads, printed.splitlines())}
    assert figures["toxicity F1"]["value"] > 0.9
    parent = verify_model(tmp_path / "mine" / "toxicity").provenance["started_from"]
    assert parent == verify_model(STORED / "toxicity").version


def test_another_detector_can_start_from_a_models_lowest_layers(folder, trained, tmp_path):
    changes = {"detector": "tone", "heads": {"tone_bearing": 1.0}, "layers": 1, "exit_layer": None}
    recipe = load_recipe(str(folder / "tiny.toml")).model_copy(update=changes)
    sets = {"own": load_own(folder / "labels.csv")}
    tone = pipeline.train(recipe, sets, tmp_path, tmp_path / "runs", folder / "models" / "toxicity")
    assert (tone.config["num_hidden_layers"], tone.config["exit_layer"]) == (1, None)
    results = Analyzer(tmp_path).analyze(PROBES, ["tone"])["results"]
    assert [result["tone"]["label"] for result in results] == ["tone_bearing", "technical"]


def test_an_export_that_disagrees_with_its_source_is_refused(folder, trained, monkeypatch):
    # The reopened network is only near the exported one, and so tiny that this shows.
    monkeypatch.setattr("comity_training.encoder.export._MAX_MEAN_DIFFERENCE", 0.1)
    network, _ = reopen(folder / "models" / "toxicity")
    served = load_text_model("toxicity", folder / "models")
    texts = [row.text for row in load_own(folder / "labels.csv")[:100]]
    assert check_agreement(network, served, texts)["changed_labels"] <= 1
    with torch.no_grad():
        network.scorers[-1].weight.neg_()
    with pytest.raises(InferenceFailed, match="disagrees"):
        check_agreement(network, served, texts)


def test_averaged_runs_give_the_mean_of_their_weights(folder, tmp_path):
    recipe = load_recipe(str(folder / "tiny.toml")).model_copy(
        update={"epochs": 1, "averaged_with": [{"seed": 1, "embedding_rate": 0.01}]}
    )
    network = Network.pretrained(recipe)
    examples = examples_of({"written": load_written()}, "toxic")
    pipeline._fit_and_average(network, examples, recipe, tmp_path / "run.pt")
    first, second = (torch.load(tmp_path / f"run-{number}.pt")["network"] for number in (0, 1))
    words = "encoder.embeddings.word_embeddings.weight"
    assert not torch.equal(first[words], second[words])
    for name, values in network.state_dict().items():
        assert torch.allclose(values, (first[name] + second[name]) / 2)


def test_a_change_smaller_than_a_rounding_step_survives_the_next_export():
    def exported(nudge):
        network, _ = reopen(STORED / "toxicity")
        matrix = network.encoder.encoder.layer[0].intermediate.dense.weight.data
        steps = matrix.abs().amax(1, keepdim=True) / 63
        matrix += nudge * steps
        rounded = dict(weights._rounded(network))
        return (rounded["0.widen"] * rounded["0.widen.scale"]).T / steps

    assert (exported(0.1) - exported(0)).mean().item() == pytest.approx(0.1, abs=0.04)


def test_rows_of_one_label_are_refused(folder, tmp_path):
    rows = [row for row in load_own(folder / "labels.csv") if row.label]
    with pytest.raises(BadInput, match="both labels"):
        train(folder, tmp_path, rows)


def test_a_failed_export_keeps_the_old_model_and_other_folders_are_never_replaced(tmp_path):
    (tmp_path / "tone").mkdir()
    (tmp_path / "tone" / "manifest.json").write_text("old")
    with pytest.raises(RuntimeError), replacing(tmp_path / "tone") as staging:
        (staging / "manifest.json").write_text("new")
        raise RuntimeError
    assert (tmp_path / "tone" / "manifest.json").read_text() == "old"
    with pytest.raises(BadInput, match="not a model"), replacing(tmp_path):
        pass


@pytest.mark.parametrize("name", ["tone", "incivility", "toxicity"])
def test_each_bundled_model_was_made_by_its_bundled_recipe(name):
    recorded = verify_model(find_model(name)).provenance["recipe"]
    assert Recipe(**recorded) == load_recipe(name).model_copy(update={"known_faults": []})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("detector = ", "not TOML"),
        ('detector = "tone"\nbase_model = "x"\nheads = {toxic = 1}', "needs the head tone_bearing"),
        ('detector = "tone"\nbase_model = "x"\nheads = {mood = 1}', "heads has 'mood'"),
        ('detector = "tone"\nbase_model = "x"\nheads = {}\nepochs = 0', "epochs"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(BadInput, match=cause):
        load_recipe(str(tmp_path / "bad.toml"))
