"""Noticing prose that is clearly not English. Short, terse or misspelled English is not flagged."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from comity.text.prose import Prose

_SAMPLE_CHARACTERS = 1500
_WORD = re.compile(r"[^\W\d_]+")
_BEYOND_LATIN = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
# Frequent in English, and no everyday word in the other large languages of Latin script.
_ENGLISH = re.compile(
    r"\b(?:the|and|you|this|that|it|not|with|have|are|should|would|be|can|but|if|need|just|like"
    r"|here|there|what|why|please|thanks|your|from|when|these|they|does)\b"
)
_MIN_WORDS = 4
_MIN_OTHER_LETTERS = 4
_MIN_MARGIN = 25.0
"""In log-likelihood, of the likeliest language over English."""


def prose_warnings(prose: Prose) -> list[str]:
    """The warnings that a text with prose carries."""
    return [] if detect_language(prose.text) == "en" else ["unsupported_language"]


def detect_language(text: str) -> str:
    """The ISO 639 code of prepared text: "en" unless it is clearly something else."""
    sample = " ".join(text.split())[:_SAMPLE_CHARACTERS].lower()
    words = _WORD.findall(sample)
    other_letters = 0 if sample.isascii() else len(_BEYOND_LATIN.findall(sample))
    # One character of Chinese or Japanese says as much as several Latin letters.
    other_script = other_letters >= max(_MIN_OTHER_LETTERS, sum(map(len, words)) / 3)
    if not other_script and (
        len(words) < _MIN_WORDS or len(set(_ENGLISH.findall(sample))) >= min(len(words) / 8, 8)
    ):
        return "en"
    ranking = _identifier().rank(sample)
    language, score = ranking[0]
    clear = other_script or score - dict(ranking)["en"] >= _MIN_MARGIN
    # "zxx" is the identifier's name for text in no language, such as code.
    return str(language) if clear and language != "zxx" else "en"


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
