"""ToxiCR's five fixed and three optional preprocessing steps. The word lists are our own."""

import keyword
import re
from collections.abc import Collection

from comity.text.spelling import restore_spelling

_URL = re.compile(r"\b(?:https?://|ftp://|www\.)\S+", re.I)
_CONTRACTIONS = [
    (re.compile(pattern, re.I), expansion)
    for pattern, expansion in (
        (r"\bwon't\b", "will not"),
        (r"\bcan't\b", "can not"),
        (r"\bshan't\b", "shall not"),
        (r"\bain't\b", "is not"),
        (r"\blet's\b", "let us"),
        (r"\b(it|that|there|here|what|who|where|how|he|she)'s\b", r"\1 is"),
        (r"\Bn't\b", " not"),
        (r"\b're\b", " are"),
        (r"\b've\b", " have"),
        (r"\b'll\b", " will"),
        (r"\b'd\b", " would"),
        (r"\b'm\b", " am"),
    )
]
_SYMBOL = re.compile(r"[^\w\s!?]")
_REPETITION = re.compile(r"([^\W\d])\1{2,}|([!?])[!?]+")
_JOINT = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"\w+|[!?]")
_C_AND_JAVA = (
    "abstract auto bool boolean byte case catch char const default delete do double enum extends "
    "extern final float function goto implements instanceof int interface let long namespace new "
    "null package private protected public register short signed sizeof static struct super "
    "switch synchronized template this throw throws typedef union unsigned var virtual void "
    "volatile"
)
_KEYWORDS = frozenset([*_C_AND_JAVA.split(), *map(str.lower, keyword.kwlist)])
_PROFANITY = re.compile(
    r"\b(?:\w*(?:fuck|shit|bitch|damn|asshole)\w*|(?:dumb|jack|bad)?ass(?:es)?|arse\w{0,4}"
    r"|crap(?:s|py|ped)?|suck(?:s|y|ed|er|ers)?|piss\w*|dick(?:s|heads?)?|cunts?|cocks?|twats?"
    r"|bastards?|wank\w*|whores?|sluts?|fag(?:s|gots?)?|retard\w*|idiot\w*|moron\w*|stupid\w*"
    r"|dumb(?:er|est)?|jerks?|pricks?|bollocks|bugger\w*|dammit|hell|wtf|stfu|ffs|fml)\b"
)


def clean(text: str, optional: Collection[str] = ()) -> str:
    """Lower-case words, "!" and "?", with one space between them."""
    text = _URL.sub(" ", text).replace("’", "'")
    if "'" in text:
        for pattern, expansion in _CONTRACTIONS:
            text = pattern.sub(expansion, text)
    # Disguises are made of symbols, so they are undone before the symbols go.
    text, _ = restore_spelling(text)
    if "split_identifiers" in optional:
        text = _JOINT.sub(" ", text)
    text = _SYMBOL.sub(" ", text.lower())
    text = _REPETITION.sub(lambda run: run[2] or run[1] * 2, text)
    words = _TOKEN.findall(text)
    if "remove_keywords" in optional:
        words = [word for word in words if word not in _KEYWORDS]
    return " ".join(words)


def count_profanity(cleaned: str) -> int:
    """The third optional step: a number given to the model beside the text."""
    return len(_PROFANITY.findall(cleaned))
