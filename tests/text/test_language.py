import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.api.languages import CODES
from comity.text import prepare
from comity.text.language import identify

POLISH = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie"


def languages_of(text):
    return identify(prepare(text).sentence_texts())


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("No entiendo por qué esta función devuelve una lista vacía.", "es"),
        ("Der Fehler tritt nur auf, wenn die Datei schon geöffnet ist.", "de"),
        ("Почему эта функция ничего не возвращает?", "ru"),
        ("这个函数为什么没有返回值", "zh"),
        ("この関数は何も返しません。", "ja"),
        ("이 함수는 아무것도 반환하지 않습니다.", "ko"),
        (POLISH, "pl"),
        ("Danke, sieht gut aus.", "de"),
        ("Grazie.", "it"),
        ("Ferme ta gueule.", "fr"),
        ("Спасибо!", "ru"),
        ("谢谢", "zh"),
        ("Der Rand ist zu hell", "de"),
        ("Botón negro", "es"),
        ("Batteriet tog slut", "sv"),
        ("uygulama acilmiyor, yardim eder misiniz", "tr"),
        ("u menya nichego ne rabotaet", "ru"),
        ("Ma ei saa aru, miks see funktsioon tagastab pärast viimast muudatust tühja loendi", "et"),
        ("这个 plugin 在 webpack build 之后就报错了", "zh"),
    ],
)
def test_other_languages_are_named(text, language):
    found = languages_of(text)
    assert found.language == language
    assert not any(sentence.has_english for sentence in found.sentences)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "thnaks, fixd",
        "nit: rename var, squash, rebase",
        "The label should say 保存 and not Save.",
        "Merci! That solved it for me.",
        "Thanks, Дмитрий Кузнецов!",
        "Ping Jürgen Müller, José Muñoz, François Lefèvre",
        "No idea ¯\\_(ツ)_/¯",
    ],
)
def test_terse_misspelled_or_name_laden_english_is_english(text):
    assert languages_of(text).language == "en"


@pytest.mark.parametrize(
    ("insult", "language"),
    [
        ("козёл", "ru"),
        ("白痴", "zh"),
        ("병신", "ko"),
        ("バカ", "ja"),
        ("pizdabol", "ru"),
        ("Wichser", "de"),
    ],
)
def test_one_foreign_word_brings_in_its_language(insult, language):
    (found,) = languages_of(f"You should have read the manual before this, {insult}.").sentences
    assert (found.language, found.also) == ("en", (language,))


@pytest.mark.parametrize("text", ["Sale con", "Fottiti", "Espèce d'idiot", "ty tupoy"])
def test_english_is_not_the_only_reader_of_a_doubtful_sentence(text):
    assert not languages_of(text).is_all_english()


@pytest.mark.parametrize("text", ["Idiot", "retard", "die slut", "kys", "u r a fag", "DIE NAZI"])
def test_short_english_abuse_is_read_as_english(text):
    found = languages_of(text)
    assert found.language == "en" and found.sentences[0].has_english


@pytest.mark.parametrize(
    "text", ["LGTM", "Done.", "nit: typo", "OS: Linux", "php.ini:", "Rebased", "fooBar", "qwe" * 20]
)
def test_everyday_terse_english_needs_no_other_model(text):
    assert languages_of(text).is_all_english()


def test_each_sentence_has_its_own_language():
    found = languages_of(f"{POLISH}. Dzięki. Nobody wants you here.")
    assert found.language == "pl"
    assert [sentence.language for sentence in found.sentences] == ["pl", "pl", "en"]


@pytest.mark.parametrize("abuse", ["moron", "I will find you and hurt you", "go kill yourself"])
@pytest.mark.parametrize("joint", [", ", ". "])
@pytest.mark.parametrize("padding", [POLISH, "Почему эта функция ничего не возвращает"])
def test_english_abuse_is_noticed_beside_another_language(padding, joint, abuse):
    assert languages_of(f"{padding} {padding}{joint}{abuse.capitalize()}").sentences[-1].has_english


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text(min_size=1, max_size=40), max_size=4))
def test_any_sentences_get_a_code_each(sentences):
    found = identify(sentences)
    assert len(found.sentences) == len(sentences)
    assert {found.language, *(one.language for one in found.sentences)} <= CODES
