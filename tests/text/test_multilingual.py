"""The preparation for the multilingual model. Stored models were trained on these results."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.text import prepare


def read(text):
    sentences = prepare(text, 2, multilingual=True).sentence_texts()
    assert prepare(text, 3).sentence_texts() == sentences
    return sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("坏了。你测试过吗？没有！", ["坏了。", "你测试过吗?", "没有!"]),
        ("@ann你看https://example.org/a这个页面", ["你看 这个页面"]),
        ("ありがとう(笑)", ["ありがとう(笑)"]),
        ('このエラーです\nprint("失敗");', ["このエラーです"]),
        ("Quelle m*** ce patch, p*** !", ["Quelle m*** ce patch, p*** !"]),
        ("Ну ты и cукa", ["Ну ты и сука"]),
        ("Das ist sh1t, f**k, fuсk", ["Das ist shit, fuck, fuck"]),
    ],
)
def test_words_of_other_languages_are_kept(text, sentences):
    assert read(text) == sentences


@pytest.mark.parametrize("word", ["me", "no", "ok", "id"])
@pytest.mark.parametrize(
    "following", ["Diese Zeile ist leer.", "Эта строка пуста.", "这行是空的。"]
)
def test_a_short_word_can_end_a_sentence_before_any_language(word, following):
    assert read(f"They said {word}. {following}") == [f"They said {word}.", following]


@given(st.text("你好。！?한글あ(a@/. \n`*", max_size=40))
def test_sentences_are_in_order_and_inside_the_text(text):
    ends = [end for span in prepare(text).sentences for end in span]
    assert ends == sorted(ends) and all(0 <= end <= len(text) for end in ends)
