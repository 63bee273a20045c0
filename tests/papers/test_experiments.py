import re
from dataclasses import replace
from importlib.resources import files
from random import Random

import numpy as np
import pytest

from comity.errors import BadInput
from comity_training.checkpoints import Checkpoints
from comity_training.classical import families
from comity_training.cli.commands.paper import paper
from comity_training.metrics import f1
from comity_training.research.papers import tfidf
from comity_training.research.papers.corpus import Sample, load_samples, split, without_twins
from comity_training.research.papers.recipe import (
    Bert,
    BertSearch,
    EdaGrid,
    Experiment,
    Network,
    load_experiments,
)
from comity_training.research.papers.report import summarise
from comity_training.research.papers.running import Fold, usual_settings
from comity_training.research.papers.task import Choice, Task
from tests.papers import tiny

GRIDS = {
    "cart": {"max_depth": [1, 5]},
    "knn": {"n_neighbors": [3, 5]},
    "logistic_regression": {"C": [1, 10]},
    "naive_bayes": {"alpha": [0.1, 1]},
    "random_forest": {"n_estimators": [8], "max_features": [5, 10]},
    "svm": {"C": [1e-6, 8], "gamma": [0.5]},
}
REGRESSION = {"sets": ["kernel_sentences"], "models": ["logistic_regression"]}


def test_the_incivility_papers_classical_experiments_run_from_a_recipe(
    tiny_data, tmp_path, wordnet
):
    recipe = tiny.write_recipe(
        tmp_path / "tiny.toml",
        {"name": "models", "balancing": ["smote"], "eda": {"copies": [4]}, "ngrams": [1, 2]},
        {"name": "crossed", "cross_platform": True, "settings_from": "models"},
        paper="incivility",
        sets=["kernel_sentences"],
        models=list(GRIDS),
        folds=2,
        inner_folds=2,
        grids=GRIDS,
    )
    output = tmp_path / "results"
    printed = tiny.invoke(paper, recipe, "--data", tiny_data, "--output", output)

    models, crossed = tiny.results_in(output / "models"), tiny.results_in(output / "crossed")
    assert [result["method"] for result in models] == [f"{model}, smote" for model in GRIDS]
    assert [result["method"] for result in crossed] == [result["method"] for result in models]
    for result in models + crossed:
        low, high = result["intervals"]["macro_f1"]
        assert 0.5 < low <= result["scores"]["macro_f1"] <= high
        features = result["tone_features"]
        assert {name: found["rows"] for name, found in features.items()} == {
            "humility": 18,
            "mocking": 36,
        }
        assert features["mocking"]["misclassified"] == pytest.approx(1 - result["scores"]["recall"])
    assert "| kernel_sentences to github_sentences | svm, smote | leak_free | 54 |" in printed
    for plot in ("scores.png", "tone-features.png"):
        assert (output / "models" / plot).read_bytes().startswith(b"\x89PNG")
    assert "mocking" in (output / "models" / "results.md").read_text()


def test_the_grid_search_picks_the_setting_that_works(run_experiments):
    (outcome,) = run_experiments({**REGRESSION, "models": ["svm"]}, grids=GRIDS)
    assert [fold.choice.settings["parameters"]["C"] for fold in outcome.folds] == [8] * 3


def test_tone_is_learned_on_both_platforms_under_each_balancing(run_experiments):
    table = {"sets": ["kernel_tone", "github_tone"], "models": ["naive_bayes"]}
    outcomes = run_experiments(table, balancing=["oversampling", "undersampling", "smote"])
    assert len(outcomes) == 6
    assert all(np.mean([fold.nmcc for fold in outcome.folds]) > 0.8 for outcome in outcomes)


def test_toxicrs_classical_models_run_in_repeated_folds(run_experiments):
    models = ["cart", "logistic_regression", "linear_svm", "random_forest", "gradient_boosting"]
    steps = [["split_identifiers", "remove_keywords", "count_profanity"]]
    few = {"n_estimators": [10]}
    outcomes = run_experiments(
        {"paper": "toxicr", "sets": ["toxicr"], "models": models, "optional_steps": steps},
        repeats=2,
        grids={"random_forest": few, "gradient_boosting": few},
    )
    for outcome in outcomes:
        tested = [sample.text for fold in outcome.folds for sample in fold.test]
        assert len(tested) == 2 * len(set(tested)) == 180
        assert outcome.folds[0].test != outcome.folds[3].test
        assert min(fold.nmcc for fold in outcome.folds) > 0.9
        assert all(bool(s.features["profanity"]) == s.label for s in outcome.folds[0].test)


def test_twins_lift_the_published_score_of_random_labels_and_not_ours(run_experiments, tmp_path):
    random = Random(0)
    comments = [(f"word{number} other{number}", random.randrange(2)) for number in range(100)]
    tiny.write_toxicr(tmp_path, comments * 4)
    table = {"paper": "toxicr", "sets": ["toxicr"], "models": ["naive_bayes"]}
    outcomes = run_experiments(table, protocols=["published", "leak_free"], data=tmp_path)

    published, leak_free = (summarise(outcome)["scores"]["nmcc"] for outcome in outcomes)
    assert published > 0.9
    assert leak_free < 0.6


def test_leak_free_folds_keep_threads_whole(tiny_data):
    samples = load_samples("kernel_sentences", tiny_data)

    def shared_threads(grouped):
        return [
            {sample.group for sample in train} & {sample.group for sample in test}
            for train, test in split(samples, 3, 0, grouped=grouped)
        ]

    assert not any(shared_threads(grouped=True))
    assert all(shared_threads(grouped=False))


def test_twins_merge_their_tone_features_and_go_when_they_disagree():
    samples = [
        Sample("So  bad", 1, "a", tone_features=("mocking",)),
        Sample("so bad", 1, "b", tone_features=("irony",)),
        Sample("Hm", 0, "c"),
        Sample("hm", 1, "d"),
    ]
    assert without_twins(samples) == [Sample("So  bad", 1, "a", tone_features=("irony", "mocking"))]


@pytest.mark.parametrize("balancing", ["oversampling", "undersampling", "smote"])
def test_nothing_is_fitted_to_or_copied_from_held_out_rows(tiny_data, tmp_path, wordnet, balancing):
    experiment = Experiment(name="e", paper="incivility", balancing=[balancing], **REGRESSION)
    samples = load_samples("kernel_sentences", tiny_data)
    task = Task(experiment.conditions()[0], samples[6:], 0, Checkpoints(tmp_path))
    eda = {"synonym": 0.2, "insertion": 0.1, "swap": 0.1, "deletion": 0.1, "copies": 4}
    extreme = dict.fromkeys(samples[0].features, 99.0)
    strange = [replace(s, text="Unheard words", label=1, features=extreme) for s in samples[:6]]

    usual = tfidf.build_matrices(task, {"eda": eda, "ngrams": 2}, samples[:6])
    other = tfidf.build_matrices(task, {"eda": eda, "ngrams": 2}, strange)

    assert (usual.train != other.train).nnz == 0
    assert usual.held_out.shape[0] == 6
    assert np.bincount(usual.labels).tolist() == [5 * (12 if "under" in balancing else 36)] * 2


def test_conversational_features_reach_the_model(tmp_path):
    experiment = Experiment(name="e", paper="incivility", **REGRESSION)
    samples = [
        Sample("Same words", n % 2, str(n), {"nr_characters": n % 2 * 900}) for n in range(20)
    ]
    task = Task(experiment.conditions()[0], samples[4:], 0, Checkpoints(tmp_path))
    margins = tfidf.margins(task, tfidf.choose(task).settings, samples[:4])
    assert f1([0, 1, 0, 1], margins > 0) == 1


def test_the_previous_message_is_added_on_the_same_folds_with_their_settings(run_experiments):
    added = {"previous_message": True, "settings_from": "e0"}
    (outcome,) = run_experiments({"ngrams": [1, 2]}, added, **REGRESSION)

    for fold, before in zip(outcome.folds, outcome.source.folds, strict=True):
        assert fold.choice == before.choice
        assert all(sample.previous for sample in fold.test)
        assert [replace(sample, previous="") for sample in fold.test] == before.test
        assert fold.margins != before.margins
    assert "macro_f1" in summarise(outcome)["change"]


def test_the_most_chosen_settings_cross_platforms_and_the_best_fold_breaks_a_tie():
    test = [Sample("", 0, ""), Sample("", 1, "")]
    right, wrong = [-1, 1], [1, -1]
    folds = [Fold(test, wrong, Choice({"C": 1})), Fold(test, right, Choice({"C": 2}))]
    assert usual_settings(folds) == {"C": 2}
    assert usual_settings([*folds, folds[0]]) == {"C": 1}


def test_a_stopped_run_resumes_to_the_same_result_without_repeating_work(
    run_experiments, monkeypatch
):
    table = {**REGRESSION, "models": ["random_forest"], "grids": GRIDS, "eda": {}}
    unbroken = run_experiments(table, journal="unbroken")
    fit_family, fits = families.fit_family, []

    def stopped_once(*arguments):
        fits.append(arguments)
        if len(fits) == 8:
            raise KeyboardInterrupt
        return fit_family(*arguments)

    monkeypatch.setattr(families, "fit_family", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        run_experiments(table)
    assert run_experiments(table) == unbroken
    # Each of three folds fits two settings on two inner folds, and then the winner.
    assert len(fits) == 3 * (2 * 2 + 1) + 1
    assert run_experiments(table, seed=1)[0].folds != unbroken[0].folds


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fold": 3}, "experiment e0: fold: Extra inputs"),
        ({"models": ["perceptron"]}, "models.0: Input should be 'cart'"),
        ({"models": ["bert"], "balancing": ["smote"]}, "classical models only"),
        ({"sets": ["kernel"]}, "unknown data set 'kernel'.*kernel_sentences"),
        ({"sets": ["github_tone"], "previous_message": True}, "previous_message needs"),
        ({"sets": ["toxicr"], "cross_platform": True}, "cross_platform needs"),
        ({"sets": ["gitter"]}, "is missing; run `comity-train fetch"),
        ({"settings_from": "later"}, "must name an earlier experiment"),
        ({"folds": 30}, "30 folds need that many threads"),
        ({"min_count": 1000}, "no word is left"),
        ({"grids": {"logistic_regression": {"depth": [1]}}}, "grids: .* has no 'depth', only C"),
        ({"grids": {"logistic_regression": {"C": [-1]}}}, "cannot be fitted with {'C': -1}"),
        ({"models": ["gru"], "eda": {"copies": [1, 2]}}, "gru has no search"),
        ({"models": ["gru"], "vectors": ["glov"]}, "'glov' is not word2vec"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(run_experiments, change, message):
    with pytest.raises(BadInput, match=message):
        run_experiments({**REGRESSION, **change})


@pytest.mark.parametrize("recipe", ["incivility", "incivility-cut", "toxicr", "toxicr-cut"])
def test_each_bundled_recipe_has_a_plan(recipe):
    assert len(tiny.invoke(paper, recipe, "--plan").splitlines()) == len(load_experiments(recipe))


def test_the_manuals_example_lists_the_experiments():
    assert "bert: 1 conditions x 5 folds" in tiny.invoke(
        paper, *tiny.example("research/papers.md")[0]
    )


def test_the_example_recipe_shows_every_key_and_its_default():
    text = (files("comity_training") / "recipes/papers/example.toml").read_text()
    for table in (Experiment, Network, Bert, BertSearch, EdaGrid):
        assert [
            key for key in table.model_fields if not re.search(rf"\b{key}( =|\.|])", text)
        ] == []
    assert (
        load_experiments("example")[0].model_dump()
        == Experiment(name="first", paper="incivility", **REGRESSION).model_dump()
    )


def test_the_published_sentences_have_the_papers_counts_and_their_context(public_data):
    samples = load_samples("kernel_sentences", public_data("ferreira"))
    assert sum(sample.label for sample in samples) == 276
    assert all(len(sample.features) == 12 for sample in samples)
    assert np.mean([bool(sample.previous) for sample in samples]) > 0.8
