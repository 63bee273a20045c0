"""Telling the language of each sentence. Short, terse or misspelled English stays English.

Most English sentences are known by their function words alone. Others in Latin letters are judged
by how common their words are in each language. What is left, such as another script, goes to a
statistical identifier, which is slower.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from comity.api.languages import CODES, ENGLISH
from comity.text.vocabulary import LANGUAGES, WIDESPREAD, english_words, rate
from comity.text.word_lists import ENGLISH_ABUSE, ENGLISH_WORDS, FOREIGN_INSULTS, RUSSIAN_OBSCENITY

_LATIN = "A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_LATIN_WORD = re.compile(rf"[{_LATIN}]+(?:'[a-z]{{1,2}}\b)?")
# Not the pieces of a name such as "php.ini" or "v2ray", which belong to no language.
_PLAIN_WORD = re.compile(
    rf"(?<![\w./\\:@])[{_LATIN}](?:[{_LATIN}]*+'(?:[mstd]|re|ve|ll)\b|[{_LATIN}]++)"
    r"(?![\w/\\(]|[.:]\w)"
)
# Nor a name such as "getItem", or more letters than a word has.
_NO_WORD = re.compile(r"\A(?:[A-Z]?[a-z]{2,}[A-Z][A-Za-z]{2,}|.{50,})\Z")
_BEYOND_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
# A lone letter of another script is a symbol or part of a face, unless it is a word of Chinese.
_OTHER_WORD = re.compile(rf"{_BEYOND_LATIN.pattern}{{2}}|[\u4e00-\u9fff\uac00-\ud7a3]")
# A few words in Russian's alphabet are Russian, whichever of its neighbours they fit best.
_SHORT_RUSSIAN = re.compile(r"(?:[\W\d]*+[а-яё]++){1,5}[\W\d]*", re.I)
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]"),
    "ko": re.compile("[\uac00-\ud7a3\u1100-\u11ff\u3131-\u318e]"),
    "zh": re.compile("[\u4e00-\u9fff]"),
}

# How many powers of ten likelier than English a sentence's words must be in another language.
_DOUBTFUL = 1.5
_CLEAR = 3.0
_CLEAR_BESIDE_ENGLISH = 6.0
_FEW_SENTENCES = 20
_HEAD_STARTS = np.array([float(code in WIDESPREAD) for code in LANGUAGES[1:]])
"""A few words of Russian or Spanish fit their smaller neighbours as well."""

# The statistical identifier's limits. Its margins are in natural logarithms.
_SAMPLE_CHARACTERS = 600
_MIN_WORDS = 4
_MIN_MARGIN = 25.0
_HEAD_START = 10.0


class SentenceLanguage(NamedTuple):
    """Which languages' models must read a sentence."""

    language: str
    also: tuple[str, ...] = ()
    """Languages of which it holds a clause or an insult or, if it is not clear, may be in."""
    is_clear: bool = True

    @property
    def has_english(self) -> bool:
        """Whether the English models must read it."""
        return self.language == ENGLISH or ENGLISH in self.also


class Languages(NamedTuple):
    """The ISO 639-1 code of most of a text's prose, and each sentence's own."""

    language: str
    sentences: list[SentenceLanguage]

    def is_all_english(self) -> bool:
        """Whether no other language's model need read any of it."""
        return all(one.language == ENGLISH and not one.also for one in self.sentences)


class _Evidence(NamedTuple):
    """What one sentence says of its language, before its neighbours are heard."""

    language: str
    margin: float
    """Of `language` over English, or of English over the next."""
    also: tuple[str, ...]
    ratings: dict[str, float] | None = None
    """Of its words in each language, if they were looked up."""
    has_english_word: bool = True


_PLAINLY_ENGLISH = _Evidence(ENGLISH, np.inf, ())
_TERSE_ENGLISH = _Evidence(ENGLISH, 0, ())
_IN_ENGLISH = SentenceLanguage(ENGLISH)


def identify(sentences: Sequence[str], *, among_code: bool = False) -> Languages:
    """A sentence that is too short to tell follows the rest of the text.

    Beside clear English, in a long text and `among_code`, another language needs more evidence.
    """
    evidence = {sentence: _evidence(sentence) for sentence in dict.fromkeys(sentences)}
    if all(one is _PLAINLY_ENGLISH for one in evidence.values()):
        return Languages(ENGLISH, [_IN_ENGLISH] * len(sentences))
    has_english = any(one.language == ENGLISH and one.margin >= _CLEAR for one in evidence.values())
    is_strict = has_english or among_code or len(evidence) > _FEW_SENTENCES
    needed = _CLEAR_BESIDE_ENGLISH if is_strict else _CLEAR
    clear = [s for s, one in evidence.items() if one.language != ENGLISH and one.margin >= needed]
    main = _commonest(clear, [evidence[sentence].language for sentence in clear])
    if clear:
        terse = [sentence for sentence, one in evidence.items() if one is _TERSE_ENGLISH]
        evidence |= {sentence: _by_its_words(sentence, ()) for sentence in terse}
    decided = {text: _decide(text, one, main, needed) for text, one in evidence.items()}
    found = [decided[sentence] for sentence in sentences]
    overall = _commonest(sentences, [one.language for one in found]) if clear else ENGLISH
    return Languages(overall, found)


def has_other_script(text: str) -> bool:
    """Whether it holds a word that is not in Latin letters."""
    return not text.isascii() and _OTHER_WORD.search(text) is not None


def load_languages() -> None:
    """Load what `identify` needs. That takes a second or two, so a service does it at its start."""
    english_words()
    _identifier()


def _evidence(sentence: str) -> _Evidence:
    words = _LATIN_WORD.findall(sentence.lower())
    english = len(ENGLISH_WORDS.intersection(words))
    others = list(filterfalse(english_words().__contains__, words))
    also = tuple(dict.fromkeys(filter(None, map(_insult_in, others)))) if others else ()
    if has_other_script(sentence):
        language = _language_of_script(sentence)
        # Names count for neither side.
        own = _without_names(sentence) if english else sentence
        other = len(_BEYOND_LATIN.findall(own))
        latin = sum(map(len, _LATIN_WORD.findall(_without_names(sentence))))
        if other >= 4 * english and 2 * other >= latin:
            return _Evidence(language, np.inf, also)
        also += (language,)
    if english >= max(len(words) / 5, 2) or len(words) >= max(4 * len(others), 3):
        return _Evidence(ENGLISH, np.inf, also) if also else _PLAINLY_ENGLISH
    return _by_its_words(sentence, also) if others or also else _TERSE_ENGLISH


def _insult_in(word: str) -> str | None:
    return FOREIGN_INSULTS.get(word) or ("ru" if RUSSIAN_OBSCENITY.fullmatch(word) else None)


def _by_its_words(sentence: str, also: tuple[str, ...]) -> _Evidence:
    words = list(filterfalse(_NO_WORD.search, _PLAIN_WORD.findall(sentence)))
    if not words:
        return _Evidence(ENGLISH, 0, also)
    # A word with a capital may be a name or an acronym, which says little, unless all have them.
    is_shouted = len(words) > 1 and sentence.isupper()
    weights = [1 if word.islower() or is_shouted else 0.5 for word in words]
    weights[0] = 1 if words[0].istitle() else weights[0]
    each = rate([word.replace("İ", "i").lower() for word in words])
    totals = np.dot(weights, each)
    best = int((totals[1:] + _HEAD_STARTS).argmax()) + 1
    margin = float(totals[best] - totals[0])
    if margin <= -_CLEAR and not also:
        return _PLAINLY_ENGLISH
    column = best if margin > 0 else 0
    language, known = LANGUAGES[column], np.count_nonzero(each[:, column])
    is_minor = language not in (ENGLISH, *WIDESPREAD)
    # The word lists lack many languages, and would take one of those for its nearest relative.
    is_enough = len(words) >= _MIN_WORDS or not sentence.isascii()
    if is_enough and (is_minor or 2 * known <= len(words)):
        guess, lead = _guess(_without_names(sentence))
        if lead >= _MIN_MARGIN and (guess not in LANGUAGES or margin < _CLEAR):
            return _Evidence(guess, np.inf, also)
    if is_minor and known < 2 and sentence.isascii():
        # Many a typo is a word of some language.
        margin = 0
    ratings = dict(zip(LANGUAGES, totals.tolist(), strict=True))
    return _Evidence(language, abs(margin), also, ratings, bool(each[:, 0].any()))


def _decide(sentence: str, own: _Evidence, main: str, needed: float) -> SentenceLanguage:
    """`main` is the text's clearest language but English, and `needed` the margin that is clear."""
    if own is _PLAINLY_ENGLISH:
        return _IN_ENGLISH
    language, margin, also, ratings, has_english_word = own
    is_clear = margin >= (_CLEAR if language == ENGLISH else needed)
    if main != ENGLISH and _follows(sentence, own, main):
        language, is_clear = main, True
    elif not is_clear:
        language = ENGLISH
        if ratings:
            likeliest = max(WIDESPREAD, key=ratings.__getitem__)
            lead = ratings[likeliest] - ratings[ENGLISH]
            if lead >= needed - _CLEAR + _DOUBTFUL or (needed == _CLEAR and not has_english_word):
                also += (likeliest,)
    if language != ENGLISH and _has_english(sentence):
        also += (ENGLISH,)
    return SentenceLanguage(language, tuple(code for code in also if code != language), is_clear)


def _follows(sentence: str, own: _Evidence, main: str) -> bool:
    """Whether a sentence could as well be in the language of the text around it."""
    if own.ratings and (rating := own.ratings.get(main)):
        return rating >= own.ratings[ENGLISH] and rating > own.ratings[own.language] - _CLEAR
    if own.language == ENGLISH:
        return not _LATIN_WORD.search(sentence)
    return (own.language, main) == ("zh", "ja")


def _commonest(sentences: Sequence[str], languages: Sequence[str]) -> str:
    sizes: Counter[str] = Counter()
    for sentence, language in zip(sentences, languages, strict=True):
        # In bytes, since one character of Chinese says as much as several Latin letters.
        sizes[language] += len(sentence.encode(errors="replace"))
    return max(sizes, key=sizes.__getitem__, default=ENGLISH)


def _has_english(sentence: str) -> bool:
    words = set(_LATIN_WORD.findall(sentence.lower()))
    return len(words & ENGLISH_WORDS) >= 3 or not words.isdisjoint(ENGLISH_ABUSE)


def _without_names(sentence: str) -> str:
    """Drop capitalised words but the first, or names would make English look foreign."""
    first, *rest = sentence.split() or [""]
    return " ".join([first, *(word for word in rest if not word.istitle())])


def _language_of_script(sentence: str) -> str:
    """That of the words which are not in Latin letters."""
    letters = len(_BEYOND_LATIN.findall(sentence))
    for code, script in _SCRIPTS.items():
        if 4 * len(script.findall(sentence)) >= letters:
            return code
    words = _LATIN_WORD.sub("", sentence)
    return "ru" if _SHORT_RUSSIAN.fullmatch(words) else _guess(words)[0]


def _guess(text: str) -> tuple[str, float]:
    """The statistical identifier's likeliest language but English, and its margin over English."""
    scores = dict(_identifier().rank(text[:_SAMPLE_CHARACTERS].lower()))
    others = (code for code in scores if code in CODES and code != ENGLISH)
    best = max(others, key=lambda code: scores[code] + _HEAD_START * (code in WIDESPREAD))
    # "zxx" is the identifier's name for text in no language, such as code.
    return best, scores[best] - max(scores[ENGLISH], scores["zxx"])


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
