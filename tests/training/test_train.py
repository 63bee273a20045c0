"""The whole way from a table of labels to served models, with tiny networks."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from comity import Analyzer
from comity.artifacts import find_model, verify_model
from comity.errors import BadInput, InferenceFailed
from comity.heads import MAIN_HEAD
from comity_training.encoder import export, fit, pipeline, weights
from comity_training.encoder.recipe import Recipe, load_recipe, load_teacher
from comity_training.evaluation import release
from comity_training.evaluation.baseline import Baseline
from comity_training.evaluation.public import Answers
from comity_training.folders import replacing
from tests.training import tiny

PROBES = [f"this patch is a {tiny.MARKER} now", "this patch looks a test now"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


def train(folder, output, table, detectors=("toxicity",)):
    corpus = pipeline.Corpus(table, output / "runs")
    recipes = (load_recipe(str(tiny.write_recipe(folder, name))) for name in detectors)
    return {one.detector: pipeline.train(one, corpus, output / "models") for one in recipes}


@pytest.fixture(scope="module")
def trained(folder):
    return train(folder, folder, tiny.table(), MAIN_HEAD)


def test_students_learn_their_teachers_answers_and_are_served(folder, trained):
    rude, calm = Analyzer(folder / "models").analyze(PROBES)["results"]
    assert [rude["flagged"], calm["flagged"]] == [True, False]
    assert rude["severity"] > 3 > 1 > calm["severity"]
    assert (rude["tone"]["label"], rude["incivility"]["kind"]) == ("tone_bearing", "insult")
    assert [PROBES[0][one["start"] : one["end"]] for one in rude["toxicity"]["spans"]] == ["banana"]
    assert calm["toxicity"]["label"] == "not_toxic"

    model = folder / "models" / "toxicity"
    assert trained["toxicity"].config["num_hidden_layers"] == 1
    assert trained["toxicity"].version in (model / "README.md").read_text()
    assert "spareaa" not in (model / "tokenizer.json").read_text()


def test_the_first_stage_clears_what_is_plain_and_nothing_else(folder, trained):
    model = Analyzer(folder / "models").model("toxicity")
    assert [model.preprocess(text).cleared for text in PROBES] == [0, 1]


def test_a_broken_run_resumes_and_fold_0_changes_nothing(folder, trained, tmp_path, monkeypatch):
    table = [
        replace(row, label=1 - row.label) if row.part == "test" else row for row in tiny.table()
    ]
    steps, collate = [], fit.collate

    def break_at_step_20(*arguments):
        steps.append(arguments)
        if len(steps) == 20:
            raise KeyboardInterrupt
        return collate(*arguments)

    monkeypatch.setattr(fit, "collate", break_at_step_20)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fit, "_CHECKPOINT_SECONDS", 0)
        train(folder, tmp_path, table)
    assert train(folder, tmp_path, table)["toxicity"].version == trained["toxicity"].version
    assert steps[20][0] == steps[19][0]


def test_an_export_that_disagrees_with_its_source_is_refused(
    folder, trained, tmp_path, monkeypatch
):
    def upside_down(network, rounded=weights._rounded):
        return ((name, -one if name == "scorer.0" else one) for name, one in rounded(network))

    shutil.copytree(folder / "runs", tmp_path / "runs")
    monkeypatch.setattr(weights, "_rounded", upside_down)
    with pytest.raises(InferenceFailed, match="disagrees"):
        train(folder, tmp_path, tiny.table())
    assert not (tmp_path / "models" / "toxicity").exists()


def test_the_release_check_names_the_rivals_that_are_clearly_better(folder, trained):
    table = tiny.table()
    validation = [row for row in table if row.part == "validation"]
    # The bundled model has nothing against bananas.
    knowing, ignorant = Answers(Analyzer(folder / "models")), Answers(Analyzer())

    def beaten(candidate, old):
        rivals = {"Old": old, release.BASELINE: Answers(Baseline(table))}
        (finding,) = release.check(candidate, rivals, validation, ["toxicity"])
        assert (finding.data, finding.measure) == ("toxicr", "toxicity F1")
        return finding.beaten_by

    assert beaten(knowing, ignorant) == []
    assert beaten(ignorant, knowing) == ["Old", release.BASELINE]


def test_a_change_smaller_than_a_rounding_step_survives_the_next_export(folder, trained):
    def exported(nudge):
        network = export.reopen(folder / "models" / "toxicity")
        matrix = network.encoder.encoder.layer[0].intermediate.dense.weight.data
        steps = matrix.abs().amax(1, keepdim=True) / 63
        matrix += nudge * steps
        rounded = dict(weights._rounded(network))
        return (rounded["0.widen"] * rounded["0.widen.scale"]).T / steps

    assert np.mean((exported(0.1) - exported(0)).tolist()) == pytest.approx(0.1, abs=0.04)


def test_a_failed_export_keeps_the_old_model_and_other_folders_are_never_replaced(tmp_path):
    (tmp_path / "tone").mkdir()
    (tmp_path / "tone" / "manifest.json").write_text("old")
    with pytest.raises(RuntimeError), replacing(tmp_path / "tone") as staging:
        (staging / "manifest.json").write_text("new")
        raise RuntimeError
    assert (tmp_path / "tone" / "manifest.json").read_text() == "old"
    with pytest.raises(BadInput, match="not a model"), replacing(tmp_path):
        pass


@pytest.mark.parametrize("name", MAIN_HEAD)
def test_each_bundled_model_was_made_by_its_bundled_recipes(name):
    provenance, recipe = verify_model(find_model(name)).provenance, load_recipe(name)
    assert Recipe(**provenance["recipe"]) == recipe.model_copy(update={"known_faults": []})
    assert provenance["teachers"] == [load_teacher(one).model_dump() for one in recipe.teachers]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("detector = ", "not TOML"),
        ('detector = "tone"', "teachers"),
        ('detector = "tone"\nteachers = ["x"]\nexit_layer = 1', "exit_layer"),
        ('detector = "tone"\nteachers = ["x"]\nepochs = 0', "epochs"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(BadInput, match=cause):
        load_recipe(str(tmp_path / "bad.toml"))
