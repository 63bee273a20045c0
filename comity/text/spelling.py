"""Undoing disguised spellings, in place: no word grows, so offsets stay valid.

Only whole words are restored, which leaves names and identifiers that merely contain a rude
string alone. Whether a restored word is abusive is the model's decision.
"""

import re
from collections.abc import Callable
from itertools import filterfalse, groupby
from string import ascii_lowercase
from typing import Literal

from comity.text.masking import holds_any
from comity.text.offsets import Span

Reader = Literal["english", "other", "any"]
"""The languages of the model that will read the text."""

# In order of preference where a mask fits several.
DISGUISED_WORDS = (
    "fuck", "shit", "damn", "crap", "dick", "cunt", "piss", "suck", "twat", "slut", "cock", "ass",
    "fag", "wtf", "hell", "dumb", "jerk", "bitch", "idiot", "moron", "sucks", "fucks", "whore",
    "prick", "loser", "trash", "stupid", "fucked", "fucker", "shitty", "crappy", "idiots", "morons",
    "retard", "pissed", "faggot", "wanker", "fucking", "fuckers", "fuckin", "asshole", "bastard",
    "bitches", "dumbass", "jackass", "idiotic", "moronic", "garbage", "goddamn", "dammit",
    "bullshit", "assholes", "bastards", "retarded", "dickhead", "shithead", "bitching", "pathetic",
    "imbecile", "motherfucker", "motherfucking",
)  # fmt: skip
_STAND_INS = {
    "a": "@4", "b": "8", "c": "(k", "e": "3", "g": "9", "i": "1!|", "l": "1|", "o": "0",
    "s": "$5", "t": "7+", "u": "v",
}  # fmt: skip
_MASKS = "*#%@$&!?_-"
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕкԁԛԝһАВЕКМНОРСТХІЅοαιυνκρτΑΒΕΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijskdqwhABEKMHOPCTXISoaiuvkptABEIKMNOPTYX",
)
_CYRILLIC_LOOKALIKES = str.maketrans("aeopcyxkABEKMHOPCTXY", "аеорсухкАВЕКМНОРСТХУ")
_CYRILLIC = re.compile("[\u0400-\u04ff]+")
INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"

_FOREIGN_WORD = re.compile(rf"(?<![\w{INVISIBLE}])[A-Za-z]*[^\W\x00-\x7f][\w{INVISIBLE}]*")
_SPLIT_WORD = re.compile(rf"(?<!\w)\w+(?:[{INVISIBLE}]+\w+)+")
_SUSPECT = re.compile(r"[A-Za-z][\d*#%@$&|+]|[\d*@$!|_-][A-Za-z]|[fF]v|([A-Za-z])\1\1")
_ODD_LETTERS = ("fv", *(letter * 3 for letter in ascii_lowercase))
_CANDIDATE = re.compile(r"(?<![\w*#%@$&|+!-])\**([A-Za-z\d$@][\w*#%@$&|+!-]{2,30})")
_SPACED = re.compile(r"(?<![\w'])[A-Za-z]([ .*_-])[A-Za-z](?:\1[A-Za-z]){1,30}(?![\w'])")
_REPEATS = re.compile(r"(.)\1+")
_LONGEST_FIRST = re.compile("|".join(sorted(DISGUISED_WORDS, key=len, reverse=True)), re.I)
# Hexadecimal numbers, and expressions on one-letter variables such as "f*g" and "a--".
_NOT_A_DISGUISE = re.compile(r"[0-9a-f]+|[a-z][-_*%&][a-z]|[a-z][-_&!+]+")
_RUDE_WORD = re.compile(
    rf"\b(?:{'|'.join(DISGUISED_WORDS)}|amateur|clown|coward|creep|die|disgusting|fool|hate"
    r"|incompetent|kill|kys|liar|nazi|ridiculous|scum|shame|stfu|troll|useless|worthless)s?\b",
    re.I,
)
_ENGLISH = re.compile(r"\b(?:the|your?|this|that|it|is|of|and|what|off|up|such)\b", re.I)
_BY_LENGTH = {n: list(words) for n, words in groupby(sorted(DISGUISED_WORDS, key=len), len)}
_BY_SKELETON = {_REPEATS.sub(r"\1", word): word for word in reversed(DISGUISED_WORDS)}


def is_masked_word(token: str) -> bool:
    """Whether a token such as "f**k" is a rude word with some letters masked."""
    return _read_disguise(token.lower()) is not None


def has_rude_word(text: str) -> bool:
    """Whether text that looks like a template or a signature must be read all the same."""
    return _RUDE_WORD.search(restore_spelling(text)[0]) is not None


def restore_spelling(text: str, reader: Reader = "english") -> tuple[str, list[Span]]:
    """Return the text with disguises undone, and where each changed word stood.

    Unless the reader is English, a word is made English only if it could hardly be anything else.
    """
    changed: list[Span] = []

    def rewrite(pattern: re.Pattern[str], restore: Callable[[str], str], source: str) -> str:
        def replace(match: re.Match[str]) -> str:
            restored = restore(match[0])
            if restored != match[0]:
                changed.append(match.span())
            return restored.ljust(len(match[0]))

        return pattern.sub(replace, source)

    if not text.isascii():
        text = rewrite(_SPLIT_WORD, lambda word: re.sub(f"[{INVISIBLE}]", "", word), text)
        text = re.sub(f"[{INVISIBLE}]", " ", text)
        text = rewrite(_FOREIGN_WORD, _IN_ONE_SCRIPT[reader], text)
    text = rewrite(_SPACED, _join_letters, text)
    if _may_hold_disguise(text):
        unmask = _unmask_if_sure if reader == "other" else _unmask
        if reader == "any" and not _ENGLISH.search(text):
            unmask = _unmask_if_english
        text = rewrite(_CANDIDATE, unmask, text)
    return text, changed


def _may_hold_disguise(text: str) -> bool:
    """A quick test, which spares most texts a look at each of their words."""
    if holds_any(text.lower(), *_ODD_LETTERS):
        return True
    odd = " ".join(set(filterfalse(str.isalpha, text.split())))
    tokens = (found[0] for found in _CANDIDATE.finditer(odd))
    return any(_unmask(token) != token for token in filterfalse(str.isalpha, tokens))


def _latinise(word: str) -> str:
    """Replace look-alikes in a word that mixes scripts; real Cyrillic and Greek are kept."""
    latin = word.translate(_LOOKALIKES)
    return latin if latin.isascii() and any(letter.isascii() for letter in word) else word


def _in_one_script(word: str) -> str:
    """Russian is disguised with Latin look-alikes just as English is with Cyrillic ones."""
    if (latin := _latinise(word)).lower() in DISGUISED_WORDS:
        return latin
    cyrillic = word.translate(_CYRILLIC_LOOKALIKES)
    is_russian = _CYRILLIC.fullmatch(cyrillic) and 2 * sum(map(str.isascii, word)) <= len(word)
    return cyrillic if is_russian else word


_IN_ONE_SCRIPT: dict[Reader, Callable[[str], str]] = {
    "english": _latinise,
    "other": _in_one_script,
    "any": lambda word: _latinise(_in_one_script(word)),
}


def _join_letters(spaced: str) -> str:
    joined = spaced[::2]
    word = _LONGEST_FIRST.search(joined)
    if word is None:
        return spaced
    return " ".join(filter(None, (joined[: word.start()], word[0], joined[word.end() :])))


def _unmask(token: str) -> str:
    core = token.lstrip("*")
    emphasis = token[: len(token) - len(core)]
    core = core.removesuffix(emphasis)
    if not _SUSPECT.search(core):
        return token
    # Trailing marks may be masks ("f***") or punctuation ("sh1t!"), so try both readings.
    for candidate in (core.rstrip("!"), core.rstrip("!*_")):
        if (word := _read_disguise(candidate.lower())) and word != candidate.lower():
            return " " * len(emphasis) + word + core[len(candidate) :]
    return token


def _unmask_if_sure(token: str) -> str:
    """A masked ending fits any language: "m****" is as likely "merde" as "moron"."""
    return token if token.rstrip("!")[-1] in _MASKS else _unmask(token)


def _unmask_if_english(token: str) -> str:
    """The word "f***" is English wherever it stands."""
    return _unmask(token) if token[0] in "fF" else _unmask_if_sure(token)


def _read_disguise(token: str) -> str | None:
    if token.isalpha() and re.search(r"(.)\1\1", token):
        word = _BY_SKELETON.get(_REPEATS.sub(r"\1", token))
        return word if word and len(word) < len(token) else None
    if not re.search("[a-z]", token) or _NOT_A_DISGUISE.fullmatch(token):
        return None
    candidates = _BY_LENGTH.get(len(token), ())
    return next((word for word in candidates if _spells(token, word)), None)


def _spells(token: str, word: str) -> bool:
    """Whether each character is the word's letter, its stand-in or, after the first, a mask."""
    return all(
        seen == letter or seen in _STAND_INS.get(letter, "") or (index > 0 and seen in _MASKS)
        for index, (seen, letter) in enumerate(zip(token, word, strict=True))
    )
