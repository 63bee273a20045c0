"""Hiding the furniture of mail: reply headers, forwarded history, trailers and signatures."""

import re

from comity.text.masking import blank, blank_matches

_DATE_START = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|\d)"
_NAME = r"[A-Z][\w.'-]{0,20}(?: [A-Z][\w.'-]{0,20}){0,3}"
_ADDRESS = r"<[^<>\s]{1,100}>"

# Not tied to a line start: archives flatten line breaks, and clients wrap the header.
_REPLY_HEADER = re.compile(
    rf"\bOn {_DATE_START}[^\n]{{0,30}}?\d[^\n]{{0,160}}?(?:\n[^\n]{{0,100}}?)?"
    r"\b(?:wrote|writes|said) ?:"
    r"|\b(?:Am|Le|El|Il|Em|Op) [^\n]{0,20}?\d[^\n]{0,160}?"
    r"\b(?:schrieb|a écrit|escribió|ha scritto|escreveu|schreef)[^\n:]{0,100}:"
    rf"|^{_NAME} {{1,100}}(?:{_ADDRESS} )?(?:wrote|writes):"
    rf"|^Quoting {_NAME} [(<][^\n]{{0,80}}?[)>]:?",
    re.M,
)
_HEADER_WORDS = ("wrote", "writes", "said", "Quoting", "schr", "crit", "escr")
_TRAILER = re.compile(
    rf"\b(?:[A-Z][a-z]+(?:-[a-z]+)?-by|Cc): {_NAME}(?: {_ADDRESS})?"
    r"|^(?:Change-Id: I[0-9a-f]+|Sent from my [\w ]{1,30}|Get Outlook for \w+)[ \t]*$"
    r"|^(?:You are receiving this because|Reply to this email directly).*",
    re.M,
)
_HISTORY = re.compile(
    r"^(?:-{2,20} ?(?:Original Message|Forwarded message) ?-{2,20}"
    r"|From: [^\n]{1,200}\n(?:Sent|Date): [^\n]{1,200}\n(?:To|Cc|Subject): )",
    re.M | re.I,
)
# A signature is short. More text below the dashes means that they were only a separator.
_SIGNATURE = re.compile(r"^(?:-- \n(?:.{0,120}\n){0,9}|--\n(?:.{0,60}\n){0,3}).{0,120}\Z", re.M)
_SIGN_OFF = re.compile(
    r"(?:^|(?<=  ))(?:(?:Best|Kind|Warm) [Rr]egards|Regards|Cheers|Sincerely|Best|Thanks),"
    rf"(?:\n{{1,2}}[ \t]*|  +){_NAME}\Z",
    re.M,
)
_ENDING_CHARACTERS = 1400


def hide_mail(text: str) -> str:
    """Blank what a mail client or a convention added to the message. The length is kept."""
    if any(word in text for word in _HEADER_WORDS):
        text = blank_matches(_REPLY_HEADER, text)
    if history := _HISTORY.search(text):
        text = blank(text, [(history.start(), len(text))])
    text = blank_matches(_TRAILER, text)
    for ending in (_SIGNATURE, _SIGN_OFF):
        end = len(text.rstrip())
        if match := ending.search(text, max(0, end - _ENDING_CHARACTERS), end):
            text = blank(text, [match.span()])
    return text
