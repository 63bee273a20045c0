"""What only preparation 1 does. Stored models still need it."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from comity.text.machine import hide_colour_codes, hide_machine_lines, hide_references
from comity.text.mail import NAME, TRAILER, hide_ending, hide_from, hide_reply_headers
from comity.text.markdown import hide_markdown
from comity.text.masking import blank_matches
from comity.text.spelling import INVISIBLE

_HISTORY = re.compile(
    r"^(?:-{2,20} ?(?:Original Message|Forwarded message) ?-{2,20}"
    r"|From: [^\n]{1,200}\n(?:Sent|Date): [^\n]{1,200}\n(?:To|Cc|Subject): )",
    re.M | re.I,
)
# A signature is short. More text below the dashes means that they were only a separator.
_SIGNATURE = re.compile(r"^(?:-- \n(?:.{0,120}\n){0,9}|--\n(?:.{0,60}\n){0,3}).{0,120}\Z", re.M)
_SIGN_OFF = re.compile(
    r"(?:^|(?<=  ))(?:(?:Best|Kind|Warm) [Rr]egards|Regards|Cheers|Sincerely|Best|Thanks),"
    rf"(?:\n{{1,2}}[ \t]*|  +){NAME}\Z",
    re.M,
)
_PUNCTUATION = {"’": "'", "‘": "'", "“": '"', "”": '"', "…": ".", "–": "-", "—": "-"}
_CONTROL = re.compile(r"[^\x20-\x7e\n\t]")


def blank_in_place(comment: str) -> str:
    """Overwrite what is not prose with spaces, and move no character."""
    # The patterns expect plain line feeds. A space takes each carriage return's place in the end.
    text = comment.replace("\r\n", "\n").replace("\r", "\n")
    text = hide_from(hide_reply_headers(hide_colour_codes(hide_markdown(text))), _HISTORY)
    text = hide_ending(_SIGN_OFF, hide_ending(_SIGNATURE, blank_matches(TRAILER, text)))
    text = hide_references(hide_machine_lines(text))
    text = _CONTROL.sub(lambda match: _plain_character(match[0]), text)
    pairs = re.finditer("\r\n", comment)
    cuts = [0, *(pair.start() - dropped for dropped, pair in enumerate(pairs)), len(text)]
    return " ".join(text[start:end] for start, end in pairwise(cuts))


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if character in INVISIBLE:
        return character
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    folded = unicodedata.normalize("NFKC", character)
    character = folded if len(folded) == 1 else character
    category = unicodedata.category(character)
    is_blank = category[0] in "CZ" or category in ("So", "Sk") or character == "\ufe0f"
    return " " if is_blank else character
