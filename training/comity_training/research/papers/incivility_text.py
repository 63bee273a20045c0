"""The incivility paper's preprocessing (its section 3.2).

The authors took out code, mentions, emoji and foreign words by eye. Patterns do that here.
This is kept apart from `comity.text`, so that improving the product moves no paper's figure.
"""

import re
from functools import cache

from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_SIGN_OFFS = (
    "(?:warm |kind |best )?regards|cheers|(?:many )?thanks(?: again)?|thank you|talk soon"
    "|(?:yours )?sincerely(?: yours)?|cordially|yours truly|(?:all the )?best(?: wishes)?"
    "|looking forward to hearing from you|with appreciation|with gratitude"
)
_NAME = r"[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,3}"
_IN_ORDER = (
    # Source code: fenced, inline, or shaped like a name from a program.
    r"(?s:```.*?```)|`[^`\n]+`|\b(?:https?://|www\.)\S+",
    # The reply header, and quoted lines.
    r"(?m)^\s*On [^\n]{0,200}?\bwrote ?[:.]|^[^\n.!?]{0,80}\bwrote:|^[ \t]*>[^\n]*\n",
    # Greetings, and statements such as "Reviewed-by: Name".
    rf"(?m)^\s*(?:Hi|Hello|Hey|Dear)\b(?: {_NAME}| all| there| everyone)? ?[,!:.]?",
    rf"\b(?:Reviewed|Tested|Acked|Reported|Suggested|Signed[ -]off)[ -]by:? {_NAME}",
    # Addresses, mentions, and names of variables and functions.
    r"<?(?<![\w.+-])[\w.+-]*@[\w-]+(?:\.[\w-]+)*>?",
    r"\b\w+\(\)|\b[A-Za-z\d]+_\w+|\b[a-z]+[A-Z]\w*",
    # A sign-off is one of the paper's phrases, after the message and before at most a name.
    rf"(?:(?<=[.!?] )|(?<=  )|(?<=\n))(?i:{_SIGN_OFFS})[,.!]?(?:\s+{_NAME})?\s*\Z",
    # Emoji, and words in other alphabets.
    r"\b\w*[^\W\x00-\x7f]\w*|[^\x00-\x7f]",
)
_NOISE = [re.compile(pattern) for pattern in _IN_ORDER]
_WORD = re.compile(r"[a-z]{2,}")
_stem = cache(PorterStemmer().stem)


def clean(text: str) -> str:
    """Steps 1 to 5, which every model gets."""
    text = text.replace("’", "'")
    for pattern in _NOISE:
        text = pattern.sub(" ", text)
    return " ".join(text.split())


def stems(text: str) -> list[str]:
    """Step 6, for the classical models: no stop words or punctuation, and each word stemmed."""
    return [_stem(word) for word in _WORD.findall(text.lower()) if word not in ENGLISH_STOP_WORDS]
