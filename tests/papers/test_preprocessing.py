from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity_training.research.papers import eda, incivility_text, toxicr_text
from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.wordnet import WordNet, installed_wordnet


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("On Tue, 2 Jan 2018, A Person <a@example.org> wrote:  This is wrong.", "This is wrong."),
        ("> you wrote this\n>> and this\nIt leaks.", "It leaks."),
        ("Hi Maintainer,  It leaks.", "It leaks."),
        ("It works. Tested-by: Some Body <s@example.org>", "It works."),
        ("It leaks.  Best regards, Some Body", "It leaks."),
        ("Thanks for the best patch so far.", "Thanks for the best patch so far."),
        ("@someone why call `free(x)` or kfree() on my_buffer 🙄 привет", "why call or on"),
        ("See\n```\nint x;\n```\nabove", "See above"),
    ],
)
def test_the_incivility_steps_keep_only_the_authors_words(raw, expected):
    assert incivility_text.clean(raw) == expected


def test_the_classical_models_get_stems_without_stop_words():
    assert incivility_text.stems("The patches were failing, badly!") == ["patch", "fail", "badli"]


@pytest.mark.parametrize(
    ("raw", "optional", "expected"),
    [
        ("See https://example.org/a?b=c now", [], "see now"),
        ("It's fine, we won't and don’t", [], "it is fine we will not and do not"),
        ("a <= (b + c); ok?", [], "a b c ok ?"),
        ("Nooooo!!!! good", [], "noo ! good"),
        ("This sh1t is f*cked", [], "this shit is fucked"),
        ("isCrapCode HTTPServer my_var", [], "iscrapcode httpserver my_var"),
        ("isCrapCode HTTPServer my_var", ["split_identifiers"], "is crap code http server my var"),
        ("Make it static void", ["remove_keywords"], "make it"),
    ],
)
def test_toxicrs_steps(raw, optional, expected):
    assert toxicr_text.clean(raw, optional) == expected


def test_profanity_is_counted_in_whole_words():
    assert toxicr_text.count_profanity("this crappy class is bullshit assert hello") == 2


@given(st.text())
def test_any_text_comes_out_as_words_with_single_spaces(text):
    for cleaned in (incivility_text.clean(text), toxicr_text.clean(text, ["split_identifiers"])):
        assert cleaned == " ".join(cleaned.split())


def test_wordnet_finds_the_synonyms_of_inflected_words(tiny_wordnet):
    synonyms = WordNet(tiny_wordnet).synonyms
    assert synonyms("fixes") == synonyms("fixing") == ["mend", "repair"]
    assert synonyms("built") == ["construct"]
    assert synonyms("drivers") == ["device driver"]
    assert synonyms("stupid") == ["dense"]
    assert synonyms("kernel") == []


@pytest.mark.skipif(not Path("/usr/share/wordnet").is_dir(), reason="needs Debian's wordnet-base")
def test_the_real_wordnet_is_read(monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    assert {"repair", "mend", "bushel"} <= set(installed_wordnet().synonyms("fixed"))


def test_a_missing_wordnet_says_how_to_get_one(tmp_path):
    with pytest.raises(BadInput, match="wordnet-base"):
        WordNet(tmp_path)


def test_each_eda_operation_makes_its_own_change(wordnet):
    words = ["we", "should", "fix", "this", "kernel"]
    replaced = eda.replace_synonyms(words, 0.2, Random(0))
    inserted = eda.insert_synonyms(words, 0.4, Random(0))
    swapped = eda.swap_words(words, 0.2, Random(0))

    assert replaced[2] in ("repair", "mend")
    assert replaced[:2] + replaced[3:] == words[:2] + words[3:]
    assert len(inserted) == 7
    assert [word for word in inserted if word not in ("repair", "mend")] == words
    assert sorted(swapped) == sorted(words)
    assert sum(a != b for a, b in zip(swapped, words, strict=True)) == 2
    assert 700 < len(eda.delete_words(words * 200, 0.25, Random(0))) < 800
    assert len(eda.delete_words(words, 1, Random(0))) == 1


def test_copies_keep_their_label_and_group_even_when_empty(wordnet):
    samples = [Sample("fix the stupid patch", 1, "a"), Sample("", 0, "b")]
    setting = {"synonym": 0.2, "insertion": 0.1, "swap": 0.1, "deletion": 0.5, "copies": 4}
    augmented = eda.augment(samples, setting, seed=1)

    assert augmented[:2] == samples
    assert [(s.label, s.group) for s in augmented[2:]] == [(1, "a")] * 4 + [(0, "b")] * 4
    assert len({sample.text for sample in augmented[2:6]}) == 4
    assert augmented == eda.augment(samples, setting, seed=1)
