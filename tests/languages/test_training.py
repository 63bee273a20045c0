"""Training a multilingual model, and the data that the bundled one learns from."""

import json

import pytest

from comity import Analyzer
from comity.artifacts import find_model, verify_model
from comity.errors import BadInput
from comity_training.data import catalogues, language_table
from comity_training.data.behaviour import load_language_behaviour
from comity_training.data.languages import LANGUAGE_SETS
from comity_training.data.public import SETS
from comity_training.data.written import BUNDLED, read_written
from comity_training.encoder.pipeline import Corpus
from comity_training.evaluation import languages as evaluation
from comity_training.multilingual import pipeline
from comity_training.multilingual.recipe import MultilingualRecipe, load_multilingual_recipe
from tests.languages.tiny import FOREIGN_WORD, write_recipe

HEADER = "label\tkind\tcategories\ttext\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    write_recipe(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(language_table, "BUNDLED", folder)
        yield folder


@pytest.fixture(scope="module")
def recipe(folder):
    return load_multilingual_recipe(str(folder / "tiny.toml"))


@pytest.fixture(scope="module")
def trained(folder, recipe):
    pipeline.train(recipe, Corpus([], folder / "runs"), None, folder / "locale", folder / "models")
    return Analyzer(folder / "models", device="cpu", threads=1)


def test_it_learns_each_language_and_is_served_from_its_export(trained):
    texts = ["Diese Änderung ist wirklich eine Banane.", "Diese Änderung ist eine gute Idee."]
    results = trained.analyze([*texts, "这个补丁不是一个香蕉。", "这个补丁不是一个好主意。"])[
        "results"
    ]
    assert [result["toxicity"]["label"] for result in results] == ["toxic", "not_toxic"] * 2


def test_its_vocabulary_drops_other_languages_and_its_card_names_what_each_rests_on(
    folder, trained
):
    model = folder / "models" / "multilingual"
    kept = dict(json.loads((model / "tokenizer.json").read_bytes())["model"]["vocab"])
    assert FOREIGN_WORD not in kept and {"▁", "z", "香", "<mask>"} <= kept.keys()
    card = (model / "README.md").read_text("utf-8")
    assert "| `zh` | catalogues " in card and "**Only 150 model-written cases**" in card


def test_it_is_measured_on_catalogues_and_written_cases(folder, trained):
    figures = [
        *evaluation._evaluate_catalogues(trained, folder / "locale"),
        *evaluation.evaluate_languages(trained, None, None, behaviour=True),
    ]
    found = {(one.data, one.measure): one for one in figures}
    assert found["catalogues", "flagged"].rows == 40
    assert found["catalogues", "flagged"].estimate.value < 0.2
    assert [
        found["behaviour, de", name].rows for name in ("abuse flagged", "the rest flagged")
    ] == [45, 100]


def test_no_message_that_is_kept_for_checking_is_trained_on(folder):
    table = language_table.language_table("de", None, folder / "locale", folder / "comments")
    seen = {row.key for row in table if row.source == "catalogues"}
    checked = catalogues.load_catalogues(folder / "locale", "de", catalogues.FOR_CHECKING, 100)
    assert len(checked) == 20 and seen and seen.isdisjoint(row.key for row in checked)


@pytest.mark.parametrize(
    ("comments", "cause"),
    [(".", "no catalogue of apt"), (None, "put pl.tsv in a folder"), ("nowhere", "not a folder")],
)
def test_a_new_language_is_told_what_it_lacks(folder, tmp_path, comments, cause):
    (tmp_path / "pl.tsv").write_text(f"{HEADER}civil\t\t\tDzięki.", "utf-8")
    with pytest.raises(BadInput, match=cause):
        language_table.language_table(
            "pl", None, folder / "locale", comments and tmp_path / comments
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "must open with the columns"),
        (f"{HEADER}toxic\tTy idioto".encode(), "line 2: it has 2 columns"),
        (f"{HEADER}rude\t\t\tNie.".encode(), "line 2: 'rude' is none of technical"),
        (f"{HEADER}civil\t\t\tDziękuję".encode("cp1250"), "not UTF-8"),
    ],
)
def test_a_bad_file_of_comments_is_explained(tmp_path, content, cause):
    (tmp_path / "pl.tsv").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_written(tmp_path / "pl.tsv", "comments")


def test_comments_are_also_learned_beside_english_and_in_plain_letters(tmp_path):
    rows = "toxic\tinsult\tinsult\tТы ⟦дурак⟧.\r\ntechnical\t\t\tНе работает.\r\n\r\n"
    (tmp_path / "ru.tsv").write_text(HEADER + rows, "utf-8-sig")
    (tmp_path / "en.tsv").write_text(f"{HEADER}technical\t\t\tIt fails.", "utf-8")
    own, english = (
        read_written(tmp_path / "ru.tsv", "comments"),
        read_written(tmp_path / "en.tsv", ""),
    )
    varied = {row.text: row for row in language_table.varied(own, english, "ru")}
    assert {"Ty durak.", "It fails, дурак", "Ты дурак, It fails"} <= varied.keys()
    for text, row in varied.items():
        assert bool(row.label) == ("дурак" in text or "durak" in text)
        assert [text[start:end] for start, end in row.spans] == ["дурак"] * ("дурак" in text)


def test_each_bundled_language_has_comments_and_test_cases():
    recipe, cases = load_multilingual_recipe("multilingual"), load_language_behaviour()
    for language in recipe.languages:
        assert len(read_written(BUNDLED / "language_comments" / f"{language}.tsv", "")) > 500
        assert len(cases[language]) >= 100


def test_the_bundled_model_was_made_by_its_bundled_recipe():
    recorded = verify_model(find_model("multilingual")).provenance["recipe"]
    recipe = load_multilingual_recipe("multilingual")
    assert MultilingualRecipe(**recorded) == recipe.model_copy(update={"known_faults": []})


@pytest.mark.parametrize("name", LANGUAGE_SETS)
def test_a_public_set_is_read_and_stays_out_of_the_english_ones(public_data, name):
    rows = LANGUAGE_SETS[name].read(public_data(name))
    assert name not in SETS and len(rows) > 3000
    assert 0.25 < sum(row.label for row in rows) / len(rows) < 0.8
