"""Hiding the furniture of mail: reply headers, forwarded history, trailers and signatures."""

import re

from comity.text.masking import blank, blank_matches, holds_any
from comity.text.spelling import has_rude_word

_DATE_START = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|\d)"
NAME = r"[A-Z][\w.'-]{0,20}(?: [A-Z][\w.'-]{0,20}){0,3}"
_ADDRESS = r"<[^<>\s]{1,100}>"

# Not tied to a line start: archives flatten line breaks, and clients wrap the header.
_REPLY_HEADER = re.compile(
    rf"\bOn {_DATE_START}[^\n]{{0,30}}?\d[^\n]{{0,160}}?(?:\n[^\n]{{0,100}}?)?"
    r"\b(?:wrote|writes|said) ?:"
    r"|\b(?:Am|Le|El|Il|Em|Op) [^\n]{0,20}?\d[^\n]{0,160}?"
    r"\b(?:schrieb|a écrit|escribió|ha scritto|escreveu|schreef)[^\n:]{0,100}:"
    rf"|^{NAME} {{1,100}}(?:{_ADDRESS} )?(?:wrote|writes):"
    rf"|^Quoting {NAME} [(<][^\n]{{0,80}}?[)>]:?",
    re.M,
)
_HEADER_WORDS = ("wrote", "writes", "said", "Quoting", "schr", "crit", "escr")
TRAILER = re.compile(
    rf"\b(?:[A-Z][a-z]+(?:-[a-z]+)?-by|Cc): {NAME}(?: {_ADDRESS})?"
    r"|^(?:Change-Id: I[0-9a-f]+|Sent from my [\w ]{1,30}|Get Outlook for \w+)[ \t]*$"
    r"|^(?:You are receiving this because|Reply to this email directly).*",
    re.M,
)
_TRAILER_WORDS = ("-by: ", "Cc: ", "Change-Id", "Sent from", "Outlook", "receiving", "Reply to")
_ENDING_CHARACTERS = 1400

_MARKED_HISTORY = re.compile(
    r"^-{2,20} ?(?:Original Message|Forwarded message) ?-{2,20}", re.M | re.I
)
# Three or more "Field: value" lines, with the rule that a mail client may draw above them.
_FIELD = r"[ \t]{0,4}[^\W\d_][^\n:：]{0,20}[:：][^\n]{1,300}"
_ANY_HISTORY = re.compile(
    rf"^(?:-{{2,20}}[^\n]{{0,60}}-\n{{1,2}})?(?P<fields>{_FIELD}(?:\n{_FIELD}){{2,7}})", re.M
)
_SENDER = re.compile(
    r"\w@[\w-]+\.[a-z]|^\s*(?:From|Von|De|Da|Van|Fra|Från|Od|От|Від|Kimden|Lähettäjä|Feladó|Από"
    r"|发件人|寄件者|差出人|보낸 ?사람)\s?[:：]"
)
_YEAR_OR_TIME = re.compile(r"(?<!\d)(?:(?:19|20)\d\d|\d?\d:\d\d)(?!\d)")
_ABOVE_QUOTATION = re.compile(r"^[^\n>].{0,250}[:：](?=[ \t]*\n{1,3}>)", re.M)
_SENDER_OR_TIME = re.compile(r"[\w*]@[\w*-]+\.[\w*]|\d{4}.{0,30}\d:\d\d")
# "-- " is the standard delimiter. Without its space, a name or an address must come next.
_NAMED_SIGNATURE = re.compile(
    r"^(?:-- \n(?:.{0,120}\n){0,9}.{0,120}"
    rf"|--\n(?:{NAME}|[^\s]{{0,60}}[@/\d][^\s]{{0,60}})(?:[ ,|]+[<(|].{{0,80}}|, .{{0,60}})? *"
    r"(?:\n.{0,80}){0,4})\Z",
    re.M,
)
_FIRST_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]{1,15}(?:-[A-Z][a-z]{1,15})?"
# A signature is its author's own words, but the name that opens it says nothing.
_SIGNATURE_NAME = re.compile(rf"^-- ?\n{_FIRST_NAME}(?: {_FIRST_NAME})? *$", re.M)
_RUDE_SOUNDING_NAME = re.compile(r"\b(?:Dick|Cock)\b")
_LAST_NAME = re.compile(r"[A-ZÀ-Þ]\S*\Z")
_ANY_SIGN_OFF = re.compile(
    r"(?P<formula>(?:^|(?<=  ))(?:(?:(?:Best|Kind|Warm) )?[Rr]egards|Cheers|Sincerely"
    r"|Best(?: wishes)?|(?:Many t|T)hanks|Thank you|BR)"
    rf"(?:[,.!]? *\n{{1,2}}[ \t]*|,  +){NAME}\Z)"
    rf"|(?<=\n\n)[ \t]{{0,40}}(?:[-–—~/]{{1,2}} ?)?(?!Thank|Sorry|Cheers){_FIRST_NAME}\Z",
    re.M,
)


def hide_mail(text: str, version: int) -> str:
    """Blank what a mail client or a convention added to the message. The length is kept."""
    text = hide_reply_headers(text)
    has_fields = text.count(":") + text.count("：") >= 3
    for history in _ANY_HISTORY.finditer(text) if has_fields else ():
        if _is_mail_header(history["fields"]):
            # A header with nothing above it belongs to the message itself, as in a mailed patch.
            if text[: history.start()].strip():
                text = blank(text, [(history.start(), len(text))])
                break
            text = blank(text, [history.span()])
    if "--" in text:
        text = hide_from(text, _MARKED_HISTORY)
    if version == 2:
        text = hide_ending(_NAMED_SIGNATURE, text)
    elif (name := _find_ending(_SIGNATURE_NAME, text)) and not _is_rude(name[0], is_name=True):
        text = blank(text, [name.span()])
    if holds_any(text, *_TRAILER_WORDS):
        text = blank_matches(TRAILER, text)
    return _hide_sign_off(text, version)


def hide_attributions(text: str) -> str:
    """Blank the line that introduces a quoted mail, in any language. The quotation must follow."""
    if "\n>" not in text:
        return text
    lines = _ABOVE_QUOTATION.finditer(text)
    return blank(text, [line.span() for line in lines if _SENDER_OR_TIME.search(line[0])])


def hide_reply_headers(text: str) -> str:
    return blank_matches(_REPLY_HEADER, text) if holds_any(text, *_HEADER_WORDS) else text


def hide_from(text: str, opening: re.Pattern[str]) -> str:
    history = opening.search(text)
    return blank(text, [(history.start(), len(text))]) if history else text


def _is_mail_header(fields: str) -> bool:
    """A bug report has such lines too, but they do not open with a sender and go on like mail."""
    first, rest = fields.split("\n", 1)
    return bool(_SENDER.search(first) and (_YEAR_OR_TIME.search(rest) or "@" in rest))


def _hide_sign_off(text: str, version: int) -> str:
    ends_in_name = _LAST_NAME.search(text.rstrip()[-40:])
    ending = _find_ending(_ANY_SIGN_OFF, text) if ends_in_name else None
    if ending is None or not text[: ending.start()].strip():
        return text
    # A last word such as "Nonsense" is no name, unless a formula or a dash introduces it.
    if version > 2 and not ending["formula"] and ending[0].lstrip()[0].isalpha():
        return text
    is_rude = _is_rude(ending[0], is_name=bool(ending["formula"]))
    return text if is_rude else blank(text, [ending.span()])


def _is_rude(words: str, *, is_name: bool) -> bool:
    return has_rude_word(_RUDE_SOUNDING_NAME.sub("", words) if is_name else words)


def hide_ending(pattern: re.Pattern[str], text: str) -> str:
    ending = _find_ending(pattern, text)
    return blank(text, [ending.span()]) if ending else text


def _find_ending(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    end = len(text.rstrip())
    return pattern.search(text, max(0, end - _ENDING_CHARACTERS), end)
