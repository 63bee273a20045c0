"""Telling the language of each sentence. Short, terse or misspelled English stays English.

Most English sentences are known by their function words alone. Only the others reach the
statistical identifier, which is slower, and which must be sure before it overrules English.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from comity.api.languages import CODES, ENGLISH
from comity.text.word_lists import ENGLISH_ABUSE, ENGLISH_WORDS, EVERYDAY_WORDS

_SAMPLE_CHARACTERS = 600
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_WORD = re.compile(r"[A-Za-z\u00c0-\u024f]+")
_BEYOND_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
# A lone letter of another script is a symbol or part of a face, unless it is a word of Chinese.
_OTHER_WORD = re.compile(rf"{_BEYOND_LATIN.pattern}{{2}}|[\u4e00-\u9fff\uac00-\ud7a3]")
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]"),
    "ko": re.compile("[\uac00-\ud7a3\u1100-\u11ff\u3131-\u318e]"),
    "zh": re.compile("[\u4e00-\u9fff]"),
}
_MIN_WORDS = 4
_MIN_MARGIN = 25.0
"""In log-likelihood, of the likeliest language over English."""
_WIDESPREAD = frozenset({"de", "es", "fr", "it", "pt", "ru", "tr"})
_HEAD_START = 10.0
"""In log-likelihood. A few words of Russian or Spanish fit their smaller neighbours as well."""


class SentenceLanguage(NamedTuple):
    """A sentence in another language `has_english` if it holds an English clause or insult."""

    language: str
    has_english: bool


class Languages(NamedTuple):
    """The ISO 639-1 code of most of a text's prose, and each sentence's own."""

    language: str
    sentences: list[SentenceLanguage]

    def are_all(self, language: str) -> bool:
        """Whether no sentence is in another."""
        return all(sentence.language == language for sentence in self.sentences)


_IN_ENGLISH = SentenceLanguage(ENGLISH, True)


def identify(sentences: Sequence[str]) -> Languages:
    """A sentence that is too short to tell follows the rest of the text."""
    clear = [_clear_language(sentence) for sentence in sentences]
    doubtful = [one for one, code in zip(sentences, clear, strict=True) if code != ENGLISH]
    if len(doubtful) > 1:
        together = _clear_language(" ".join(doubtful)[:_SAMPLE_CHARACTERS])
    else:
        together = next((code for code in clear if code != ENGLISH), None)
    foreign = Counter(code for code in (together, *clear) if code not in (None, ENGLISH))
    if not foreign:
        return Languages(ENGLISH, [_IN_ENGLISH] * len(sentences))

    main = str(together if together in foreign else foreign.most_common(1)[0][0])
    found = []
    sizes: Counter[str] = Counter()
    for sentence, own in zip(sentences, clear, strict=True):
        code = own if own in (ENGLISH, main) else _beside(sentence, own, main)
        found.append(SentenceLanguage(code, code == ENGLISH or _has_english(sentence)))
        # In bytes, since one character of Chinese says as much as several Latin letters.
        sizes[code] += len(sentence.encode(errors="replace"))
    return Languages(sizes.most_common(1)[0][0], found)


def has_other_script(text: str) -> bool:
    """Whether it holds a word that is not in Latin letters."""
    return not text.isascii() and _OTHER_WORD.search(text) is not None


def _clear_language(sentence: str) -> str | None:
    """None where the sentence alone does not tell."""
    words = _WORD.findall(sentence.lower())
    english = sum(word in ENGLISH_WORDS for word in words)
    if has_other_script(sentence):
        # Beside English words, a name in another script does not count.
        own = _without_names(sentence) if english else sentence
        other = len(_BEYOND_LATIN.findall(own))
        if other >= 4 * english and 2 * other >= sum(map(len, _LATIN_WORD.findall(own))):
            return _likeliest(sentence)
    if english >= max(len(words) / 5, 2) or (english and len(words) < _MIN_WORDS):
        return ENGLISH
    everyday = [EVERYDAY_WORDS[word] for word in words if word in EVERYDAY_WORDS]
    if len(words) < _MIN_WORDS and not everyday and sentence.isascii():
        return None
    scores = _scores(_without_names(sentence))
    margin = max(scores.values()) - scores[ENGLISH]
    if margin >= _MIN_MARGIN:
        return _likeliest(sentence, everyday)
    if everyday and not english and (margin > 0 or len(words) <= 2):
        return everyday[0]
    return ENGLISH if english and margin == 0 else None


def _beside(sentence: str, own: str | None, main: str) -> str:
    """The language of a sentence in a text that has `main` in it."""
    if own == "zh" and main == "ja":
        return main
    if own in _SCRIPTS or main in _SCRIPTS or not _WORD.search(sentence):
        return own or (ENGLISH if _LATIN_WORD.search(sentence) else main)
    scores = _scores(sentence)
    if own:
        return own if scores[own] - scores[main] >= _MIN_MARGIN else main
    return main if scores[main] >= scores[ENGLISH] - _HEAD_START / 2 else ENGLISH


def _has_english(sentence: str) -> bool:
    words = set(_LATIN_WORD.findall(sentence.lower()))
    common = words & ENGLISH_WORDS
    addresses_someone = not common.isdisjoint(("you", "your", "yourself"))
    return len(common) >= 3 or addresses_someone or not words.isdisjoint(ENGLISH_ABUSE)


def _without_names(sentence: str) -> str:
    """Drop capitalised words but the first, or names would make English look foreign."""
    first, *rest = sentence.split() or [""]
    return " ".join([first, *(word for word in rest if not word.istitle())])


def _likeliest(sentence: str, hints: Sequence[str] = ()) -> str:
    """Of the languages other than English."""
    if not sentence.isascii():
        for code, letters in _SCRIPTS.items():
            if 4 * len(letters.findall(sentence)) >= len(_BEYOND_LATIN.findall(sentence)) > 0:
                return code
    scores = _scores(sentence)
    del scores[ENGLISH]
    return max(scores, key=lambda c: scores[c] + _HEAD_START * ((c in _WIDESPREAD) + (c in hints)))


def _scores(text: str) -> dict[str, float]:
    """The log-likelihood of each language that has an ISO 639-1 code."""
    ranking = dict(load_identifier().rank(text[:_SAMPLE_CHARACTERS].lower()))
    # "zxx" is the identifier's name for text in no language, such as code.
    ranking[ENGLISH] = max(ranking[ENGLISH], ranking["zxx"])
    return {code: score for code, score in ranking.items() if code in CODES}


@cache
def load_identifier() -> LanguageIdentifier:
    """The first call takes a second, so a service makes it before it is ready."""
    return LanguageIdentifier.from_model_file(MODEL_FILE)
