"""What a model is given of a hostile text is bounded. Time is measured in the benchmarks."""

import re

import pytest

from comity.text import prepare
from comity.text.comments import Comment

INSULT = "Nobody here wants your worthless patches."


@pytest.mark.parametrize(
    "unit", ["[a](b <i ", "a.b,c;d ", "(a)", "No. Why? ", "a\n", "# a\n", "- a\n\n", "a: b\n"]
)
def test_a_flood_yields_few_sentences_and_symbols_and_hides_nothing(unit):
    flood = unit * (9000 // len(unit))
    sentences = prepare(f"{flood}\n\n{INSULT}\n\n{flood}").sentence_texts()
    assert INSULT in sentences
    assert len(sentences) < 2 * len(flood) / 50
    assert len(re.findall(r"[^\w\s]", " ".join(sentences))) < 2 * len(flood) / 10


def test_a_long_list_of_unknown_words_is_not_sent_to_the_multilingual_model():
    words = (f"Zq{a}{b}vwxkj zq{b}{a}vwxkj." for a in "bcdfg" for b in "bcdfghjklm")
    assert Comment(" ".join(words)).prepared(3).own.languages.is_all_english()
