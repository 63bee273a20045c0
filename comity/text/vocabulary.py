"""How common each word is in each language of Latin letters, from the lists of `wordfreq`.

Whole words tell the language of a short sentence far better than its letters do.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from comity.api.languages import ENGLISH

WIDESPREAD = ("de", "es", "fr", "it", "pt", "ru", "tr")
LANGUAGES = (
    ENGLISH, *WIDESPREAD, "ca", "cs", "da", "fi", "hi", "hr", "hu", "id", "is", "lt", "lv", "nl",
    "no", "pl", "ro", "sk", "sl", "sv", "tl", "vi",
)  # fmt: skip
_LIST_NAMES = {"hr": "sh", "no": "nb", "tl": "fil"}

# A list has a group of words for each hundredth of a power of ten, the commonest first, and ends
# at one word in a million. A word that a list lacks is taken for ten times as rare as that.
_UNKNOWN = 700
# The other languages need only be told from the widespread ones, which their commoner words do.
_GROUPS_OF_OTHERS = 500
# Hindi's list is mostly in its own script, so the words in Latin letters rank too low in it.
_LATIN_HINDI = 100
# Developers' words that are common in another language, and rare in ordinary English.
_JARGON = """ack bool ci cli com dev eta git ide ini int lang lgtm lib linux nack nit nix os ptal
    rebase rebased repo sgtm sudo todo ty ui var ver vim vue"""
_JARGON_RATING = 45
# A spelling without the language's own letters counts as half as common.
_MAKESHIFT = 3

_ACCENT = re.compile("[\u0300-\u036f]")
_RUSSIAN = "абвгдезиклмнопрстуфэыёжйхцчшщюяьъ"
_ROMANISATIONS = (
    "a,b,v,g,d,e,z,i,k,l,m,n,o,p,r,s,t,u,f,e,y,e,zh,y,h,ts,ch,sh,sch,yu,ya,,",
    "a,b,v,g,d,e,z,i,k,l,m,n,o,p,r,s,t,u,f,e,y,yo,zh,j,kh,c,ch,sh,shch,ju,ja,,",
    "a,b,v,g,d,e,z,i,k,l,m,n,o,p,r,s,t,u,f,e,i,e,j,i,x,c,ch,sh,sh,u,ya,,",
)


@cache
def english_words() -> frozenset[str]:
    """The words that no other language uses more than twice as often as English does."""
    words = [word for spelling, _ in _spellings(ENGLISH) for word in spelling]
    ratings = rate(words)
    return frozenset(compress(words, ratings[:, 0] >= ratings.max(1) - 0.3))


def rate(words: Sequence[str]) -> NDArray[np.float64]:
    """A row for each lower-case word, and a column for each of `LANGUAGES`.

    A rating counts powers of ten: 0 for an unknown word, 1 for one in a million, 6 for "the".
    """
    known, table = load_vocabulary()
    hashes = _hashes(words)
    rows = known.searchsorted(hashes)
    return table[np.where(known.take(rows, mode="clip") == hashes, rows, -1)] / 10


@cache
def load_vocabulary() -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The words' sorted hashes, which take far less memory than strings, and ratings in tenths.

    The last row of ratings is that of an unknown word.
    """
    lists = [
        (column, _hashes(words), ratings)
        for column, code in enumerate(LANGUAGES)
        for words, ratings in _spellings(code)
    ]
    hashes = np.sort(np.concatenate([own for _, own, _ in lists]))
    hashes = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    table = np.zeros((len(hashes) + 1, len(LANGUAGES)), np.uint8)
    for column, own, ratings in lists:
        np.maximum.at(table[:, column], hashes.searchsorted(own), ratings)
    return hashes, table


def _spellings(code: str) -> Iterator[tuple[list[str], NDArray[np.uint8]]]:
    """A language's words and their ratings, in each way that people type them."""
    import wordfreq  # Importing it is slow, and most commands read no text.

    groups = wordfreq.read_cBpack(
        wordfreq.available_languages("small")[_LIST_NAMES.get(code, code)]
    )
    if code not in (ENGLISH, "hi", *WIDESPREAD):
        groups = groups[:_GROUPS_OF_OTHERS]
    rarity = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    ratings = ((_UNKNOWN + _LATIN_HINDI * (code == "hi") - rarity) // 10).astype(np.uint8)
    text = "\n".join(chain.from_iterable(groups))
    if code == "ru":
        for letters in _ROMANISATIONS:
            pairs = zip(_RUSSIAN, letters.split(","), strict=True)
            romanised = reduce(lambda done, pair: done.replace(*pair), pairs, text)
            yield romanised.split("\n"), ratings - _MAKESHIFT
        return
    yield text.split("\n"), ratings
    if code == ENGLISH:
        yield _JARGON.split(), np.full(len(_JARGON.split()), _JARGON_RATING, np.uint8)
    elif code != "hi":
        plain = _ACCENT.sub("", unicodedata.normalize("NFD", text))
        yield plain.replace("ı", "i").replace("ł", "l").split("\n"), ratings - _MAKESHIFT


def _hashes(words: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, words), np.int64, len(words))
