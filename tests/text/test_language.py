import pytest

from comity.text.language import detect_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("No entiendo por qué esta función devuelve una lista vacía.", "es"),
        ("Der Fehler tritt nur auf, wenn die Datei schon geöffnet ist.", "de"),
        ("Почему эта функция ничего не возвращает?", "ru"),
        ("这个函数为什么没有返回值", "zh"),
    ],
)
def test_other_languages_are_named(text, language):
    assert detect_language(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "thnaks, fixd",
        "nit: rename var, squash, rebase",
        "The label should say 保存 and not Save.",
        "Merci! That solved it for me.",
    ],
)
def test_terse_misspelled_or_mixed_english_is_english(text):
    assert detect_language(text) == "en"
