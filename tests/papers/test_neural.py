import gzip
import sys

import numpy as np
import pytest
import torch

from comity.errors import BadInput, ComityError
from comity_training.research.papers import bert, descent
from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.networks import WordClassifier
from comity_training.research.papers.recipe import NETWORKS
from comity_training.research.papers.vectors import TRAINERS, read_vectors, train_vectors
from tests.papers import tiny

TOXICR = {"paper": "toxicr", "sets": ["toxicr"], "folds_run": 1}
NETWORK = {"dimensions": 16, "epochs": 6, "batch_size": 8, "learning_rate": 0.01}
SENTENCES = {"sets": ["kernel_sentences"], "models": ["bert"]}


def skip_if_gensim_is_missing_for(source):
    if source.endswith(("word2vec", "fasttext", ".bin")):
        pytest.importorskip("gensim")


@pytest.mark.parametrize(
    ("model", "vectors"),
    list(zip(NETWORKS, ["glove", "word2vec", "fasttext", "file"], strict=True)),
)
def test_each_network_and_each_source_of_vectors_learns(run_experiments, tmp_path, model, vectors):
    skip_if_gensim_is_missing_for(vectors)
    if vectors == "file":
        random = np.random.default_rng(0)
        lines = [
            f"{word} {' '.join(map(str, random.normal(2 * (word in tiny.RUDE), size=8)))}"
            for word in tiny.PLAIN[2:] + tiny.RUDE
        ]
        (vectors := tmp_path / "vectors.txt").write_text("\n".join(lines))
    network = {**NETWORK, "vector_epochs": 2, "patience": 3}
    table = {**TOXICR, "models": [model], "vectors": [str(vectors)], "network": network}
    steps = [["count_profanity"] if model == "lstm" else []]
    (outcome,) = run_experiments(table, optional_steps=steps, balancing=["oversampling"])
    assert outcome.folds[0].nmcc > 0.85


@pytest.mark.parametrize("kind", NETWORKS)
def test_padding_does_not_change_a_networks_answer(kind):
    torch.manual_seed(0)
    model = WordClassifier(kind, torch.randn(20, 8))
    for parameter in model.body.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    inputs = [
        {"tokens": torch.randint(20, (length,)), "profanity": torch.zeros(1)}
        for length in (9, 1, 70, 4)
    ]
    alone = [descent.predict(model, [one])[0] for one in inputs]
    assert descent.predict(model, inputs) == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("kind", TRAINERS)
def test_trained_vectors_bring_words_of_like_company_together(kind):
    skip_if_gensim_is_missing_for(kind)
    topics = [[f"{letter * 3}{end}" for end in "vwxyz" * 8] for letter in "ab"]
    topics = [[f"{word}{n}" for n, word in enumerate(topic)] for topic in topics]
    random = np.random.default_rng(0)
    texts = tuple(tuple(random.choice(topics[n % 2], 10).tolist()) for n in range(400))
    vectors = train_vectors(kind, texts, (*topics[0], *topics[1]), 8, 15, 0)

    matrix = np.stack([vectors[word] for topic in topics for word in topic])
    distances = np.linalg.norm(matrix[:, None] - matrix, axis=2)
    assert distances[:40, :40].mean() < 0.5 * distances[:40, 40:].mean()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"the 0 0\nfix it 9 9\nfix 1 2\n"),
        ("crawl.vec", b"2 2\nthe 0 0 \nfix 1 2 \n"),
        ("windows.txt", b"\xef\xbb\xbffix 1 2\r\n\r\n"),
        ("glove.txt.gz", gzip.compress(b"fix 1 2\n", mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_vectors_are_read_in_their_usual_forms(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = read_vectors(tmp_path / name, frozenset({"fix", "absent"}))
    assert {word: vector.tolist() for word, vector in vectors.items()} == {"fix": [1, 2]}


def test_without_gensim_its_vectors_say_what_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(ComityError, match="need gensim"):
        train_vectors("word2vec", (("fix", "it"),), ("fix",), 2, 1, 0)


def test_binary_vectors_of_word2vec_and_fasttext_are_read(tmp_path):
    models = pytest.importorskip("gensim.models")
    plain = models.KeyedVectors(2)
    plain.add_vectors(["fix"], [[1, 2]])
    plain.save_word2vec_format(tmp_path / "word2vec.bin", binary=True)
    subwords = models.FastText([["fix", "patch"]], vector_size=2, min_count=1, bucket=10, epochs=1)
    models.fasttext.save_facebook_model(subwords, str(tmp_path / "fasttext.bin"))

    assert read_vectors(tmp_path / "word2vec.bin", frozenset({"fix"}))["fix"].tolist() == [1, 2]
    unseen = read_vectors(tmp_path / "fasttext.bin", frozenset({"fixes"}))["fixes"]
    assert unseen == pytest.approx(subwords.wv["fixes"])


@pytest.mark.parametrize(("name", "cause"), [("cut.txt", "line 2 has 1 numbers"), ("cut.bin", "")])
def test_a_damaged_vectors_file_is_named(tmp_path, name, cause):
    skip_if_gensim_is_missing_for(name)
    (tmp_path / name).write_text("the 0 0\nfix 1")
    with pytest.raises(BadInput, match=f"{name}: {cause}"):
        read_vectors(tmp_path / name, frozenset({"fix"}))


def test_bert_is_tuned_and_its_settings_serve_the_later_experiments(run_experiments, tiny_bert):
    search = {
        "trials": 2,
        "learning_rate": [3e-3, 6e-3],
        "weight_decay": [0.01, 0.3],
        "warmup_steps": [0, 2],
        "epochs": [2, 3],
        "batch_size": [8, 12],
    }
    tuned = {"eda": {"copies": [4]}, "balancing": ["undersampling"]}
    common = {**SENTENCES, "folds_run": 1, "bert": {**tiny_bert, "search": search}}
    later = [{"settings_from": "e0", key: True} for key in ("previous_message", "cross_platform")]
    outcomes = [run_experiments(tuned, table, **common)[0] for table in later]

    choice = outcomes[0].source.folds[0].choice
    assert 3e-3 <= choice.settings["parameters"]["learning_rate"] <= 6e-3
    assert choice.nmcc > 0.8
    for outcome in outcomes:
        assert outcome.condition.balancing == "undersampling"
        assert outcome.folds[0].choice.settings == choice.settings
        assert outcome.folds[0].nmcc > 0.8


def test_a_model_that_will_not_do_is_refused_before_any_work(run_experiments, tiny_bert, tmp_path):
    with pytest.raises(BadInput, match="cannot load the model"):
        run_experiments({**SENTENCES, "bert": {"base_model": str(tmp_path)}})
    with pytest.raises(BadInput, match=r"frozen_layers: .* has only 2"):
        run_experiments({**SENTENCES, "bert": {**tiny_bert, "frozen_layers": 3}})
    assert not (tmp_path / "journal").exists()


def test_toxicrs_bert_learns_with_early_stopping(run_experiments, tiny_bert):
    table = {**TOXICR, "models": ["bert"], "bert": {**tiny_bert, "patience": 2}}
    steps = [["remove_keywords"], ["remove_keywords", "count_profanity"]]
    (outcome,) = run_experiments(table, optional_steps=steps)
    assert outcome.folds[0].nmcc > 0.85


def test_only_the_published_protocol_carries_bert_through_the_folds(
    run_experiments, tiny_bert, tmp_path, monkeypatch
):
    fit, weights = descent.fit, []

    def watched(model, *arguments):
        before = model.model.bert.pooler.dense.weight.sum().item()
        fit(model, *arguments)
        weights.append((before, model.model.bert.pooler.dense.weight.sum().item()))

    monkeypatch.setattr(descent, "fit", watched)
    table = {**SENTENCES, "folds": 2, "bert": {**tiny_bert, "epochs": 1, "frozen_layers": 1}}
    run_experiments(table, protocols=["published"], folds_run=1)
    run_experiments(table, protocols=["published", "leak_free"])

    (pretrained, first_fold), (second_start, _), *leak_free = weights
    assert second_start == first_fold != pretrained
    assert [before for before, _ in leak_free] == [pretrained] * 2
    assert not list(tmp_path.rglob("*.pt"))


def test_keeping_the_frozen_layers_output_changes_no_answer(tiny_bert):
    samples = [Sample("stupid patch.", 1, "", previous="fix"), Sample("lovely " * 9, 0, "")]

    def logits(frozen_layers):
        torch.manual_seed(0)
        model = bert._Classifier(tiny_bert["base_model"], frozen_layers)
        return descent.predict(
            model, bert._Reader(model.model.name_or_path, 64, frozen_layers)(samples)
        )

    assert logits(1) == pytest.approx(logits(0), abs=1e-5)
