import json

import pytest
import transformers
from scipy.special import expit

from comity.errors import BadInput
from comity_training.cli.commands.paper import paper
from comity_training.importing.heads import choose_heads
from comity_training.importing.source import load_config, load_source
from comity_training.research.papers import descent
from comity_training.research.papers.recipe import load_experiments
from comity_training.research.papers.running import Runner
from tests.papers import tiny

EXPERIMENT = {"name": "bert", "sets": ["kernel_sentences"], "models": ["bert"], "folds_run": 2}
KEPT = "bert/models/kernel_sentences-leak_free-bert"


def write_recipe(folder, **changes):
    table = EXPERIMENT | changes
    return str(tiny.write_recipe(folder / "recipe.toml", table, paper="incivility", folds=3))


@pytest.mark.parametrize("frozen_layers", [0, 1])
def test_the_kept_model_is_the_one_that_was_tested(tiny_data, tiny_bert, tmp_path, frozen_layers):
    settings = tiny_bert | {"frozen_layers": frozen_layers, "epochs": 2}
    experiments = load_experiments(write_recipe(tmp_path, bert=settings))
    (outcome,) = Runner(experiments, tiny_data, tmp_path / "journal", tmp_path).run(experiments[0])

    name, first = str(outcome.kept), outcome.folds[0]
    assert choose_heads(load_config(name), "incivility", ["uncivil"], []) == {"uncivil": [1]}
    source = load_source(name)
    classify = transformers.pipeline(
        "text-classification", source.model, tokenizer=source.tokenizer
    )
    answers = classify([sample.text for sample in first.test], top_k=None)
    found = [one["score"] for answer in answers for one in answer if one["label"] == "uncivil"]
    assert found == pytest.approx(expit(first.margins), abs=1e-4)


def test_a_model_is_tuned_again_only_if_it_is_missing_or_of_other_settings(
    tiny_data, tiny_bert, tmp_path, monkeypatch
):
    fits = []
    monkeypatch.setattr(descent, "fit", lambda *arguments: fits.append(arguments))

    def fits_of(keep_bert=True, **changes):
        fits.clear()
        paper(
            write_recipe(tmp_path, bert=tiny_bert | changes),
            tiny_data,
            tmp_path,
            keep_bert=keep_bert,
        )
        return len(fits)

    assert fits_of(keep_bert=False, max_tokens=16) == 2
    assert not (tmp_path / KEPT).exists()
    assert [fits_of(), fits_of(), fits_of(max_tokens=16)] == [2, 0, 1]
    assert (
        json.loads((tmp_path / KEPT / "tokenizer_config.json").read_text())["model_max_length"]
        == 16
    )


def test_keeping_is_refused_where_no_bert_is_tuned(tiny_data, tmp_path):
    with pytest.raises(BadInput, match="--keep-bert needs"):
        paper(write_recipe(tmp_path, models=["cart"]), tiny_data, tmp_path, keep_bert=True)
