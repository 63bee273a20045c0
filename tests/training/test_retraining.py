import random

import numpy as np
import pytest
from scipy.special import logit

from comity import Analyzer
from comity.artifacts import verify_model
from comity_training.cli.commands.train import train
from comity_training.data.rows import Row
from comity_training.encoder import corpus, pipeline, retraining
from comity_training.encoder.calibration import Decisions
from comity_training.encoder.examples import Example
from comity_training.encoder.export import reopen
from comity_training.encoder.recipe import load_recipe
from tests.inference.test_artifacts import STORED
from tests.training.tiny import FILLER, MARKER, write_recipe

USUAL = [word for word in FILLER if word != "merge"]


def sentences(count, *words, seed):
    rng = random.Random(seed)
    drawn = ([*rng.choices(USUAL, k=5), *words] for _ in range(count))
    return [" ".join(rng.sample(one, len(one))) for one in drawn]


@pytest.fixture
def written(monkeypatch):
    """Written comments in the stored model's words. To it, a banana is abuse."""
    levels = {4: sentences(400, MARKER, seed=1), 0: sentences(400, "now", seed=2)}
    rows = [
        Row("written", text, text, level, thread=f"file:{number}")
        for level, texts in levels.items()
        for number, text in enumerate(texts)
    ]
    monkeypatch.setattr(corpus, "load_written", lambda: rows)


def flagged(models, texts):
    results = Analyzer(models).analyze(texts, ["toxicity"])["results"]
    return np.mean([result["toxicity"]["label"] == "toxic" for result in results])


def test_corrections_are_learned_and_other_abuse_is_kept(written, tmp_path, capsys):
    corrections = sentences(200, MARKER, "merge", seed=3)
    (tmp_path / "own.csv").write_text("text,label\n" + "".join(f"{t},0\n" for t in corrections))
    recipe, models = str(write_recipe(tmp_path)), tmp_path / "models"
    train(recipe, models, own=tmp_path / "own.csv", start_from=STORED / "toxicity", work=tmp_path)

    alike, abuse = sentences(50, MARKER, "merge", seed=4), sentences(50, MARKER, seed=5)
    assert flagged(STORED, alike) > 0.9
    assert flagged(models, alike) < 0.3
    assert flagged(models, abuse) >= flagged(STORED, abuse) - 0.05 > 0.85
    printed = capsys.readouterr().out
    assert verify_model(STORED / "toxicity").version in printed
    assert "False flags per 100" in printed


def test_a_recipe_without_written_comments_learns_from_the_file_alone(written, tmp_path):
    recipe = load_recipe(str(write_recipe(tmp_path))).model_copy(update={"sets": {}})
    labelled = {0: sentences(100, MARKER, seed=3), 1: sentences(100, "merge", seed=4)}
    own = [Row("own", text, text, label) for label, texts in labelled.items() for text in texts]
    pipeline.train(recipe, {"own": own}, tmp_path / "models", tmp_path, STORED / "toxicity")
    assert flagged(tmp_path / "models", sentences(50, MARKER, seed=5)) < 0.1


@pytest.mark.parametrize(
    ("own_boundary", "written_scores", "expected"),
    [(0.8, (0.01, 0.6), 0.6), (0.1, (0.3, 0.99), 0.3), (0.8, (0.01, 0.99), 0.75)],
)
def test_the_threshold_moves_only_as_far_as_the_written_comments_allow(
    monkeypatch, own_boundary, written_scores, expected
):
    def example(source, label, score):
        return Example(source, label, (), (), kind=str(score))

    def worst_logits(_, __, examples):
        return np.array([[logit(float(one.kind)) for one in examples]] * 2)

    monkeypatch.setattr(retraining, "_worst_logits", worst_logits)
    own = [example("own", int(s > own_boundary), s) for s in np.linspace(0.01, 0.99, 400)]
    written = [example("written", 0, score) for score in written_scores * 50]
    inherited = Decisions({"toxic": 0.5}, {"precise": {"toxic": 0.7}}, {"toxic": -2.0})
    network, _ = reopen(STORED / "toxicity")
    found = retraining.adjust_thresholds(network, "toxicity", [*own, *written], inherited).of(
        "toxic"
    )
    assert found["balanced"] == pytest.approx(expected, abs=0.06)
    assert logit(found["precise"]) - logit(found["balanced"]) == pytest.approx(logit(0.7), abs=0.01)
