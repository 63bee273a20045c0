import pytest
from threadpoolctl import threadpool_limits

from comity_training.research.papers.recipe import load_experiments
from comity_training.research.papers.running import Runner
from tests.papers import tiny


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tiny data, threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    tiny.write_ferreira(data)
    comments = tiny.labelled_comments(90)
    tiny.write_toxicr(data, [*comments, *comments[:30], ("", 0)])
    return data


@pytest.fixture(scope="session")
def tiny_wordnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wordnet")
    tiny.write_wordnet(folder)
    return folder


@pytest.fixture
def wordnet(tiny_wordnet, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(tiny_wordnet))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *tiny.PLAIN, *tiny.RUDE, *tiny.KIND]
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.1,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    model = BertModel(config)
    # In place of pretraining: words of like meaning are alike, and positions are not noise.
    with torch.no_grad():
        model.embeddings.position_embeddings.weight.zero_()
        for group in (tiny.PLAIN, tiny.RUDE, tiny.KIND):
            rows = [words.index(word) for word in group]
            model.embeddings.word_embeddings.weight[rows] += torch.randn(32) * 0.3
    model.save_pretrained(folder)
    return {"base_model": str(folder), "epochs": 5, "batch_size": 8, "learning_rate": 3e-3}


@pytest.fixture
def run_experiments(tiny_data, tmp_path, wordnet):
    """The outcomes of the last of some experiments, given as a recipe's tables."""

    def run(*tables, journal="journal", data=tiny_data, **defaults):
        named = [{"name": f"e{number}", **table} for number, table in enumerate(tables)]
        defaults = {"paper": "incivility", "folds": 3, "inner_folds": 2, **defaults}
        recipe = tiny.write_recipe(tmp_path / "recipe.toml", *named, **defaults)
        experiments = load_experiments(str(recipe))
        runner = Runner(experiments, data, tmp_path / journal)
        runner.check(experiments[-1])
        return runner.run(experiments[-1])

    return run
