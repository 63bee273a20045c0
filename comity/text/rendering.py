"""Rendering inline Markdown and HTML as a reader sees it, and leaving out a template's own text."""

import html
import re
from collections.abc import Iterator
from typing import Any

import pyromark

from comity.text.markdown import character_spans, hide_markdown
from comity.text.masking import blank, blank_matches
from comity.text.offsets import Edit, MappedText
from comity.text.spelling import has_rude_word, is_masked_word

CODE_WORD = "code"
"""Stands for inline code, so that the sentence around it stays a sentence."""

_OPTIONS = pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_NEEDS_PARSER = re.compile(r"[`*_#]|~~|\[[ xX]\]")
_DELIMITER_BYTES = {"Emphasis": 1, "Strong": 2, "Strikethrough": 2}
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z']*(?: [A-Za-z][a-z']*){0,5}|[A-Z]+(?: [A-Z]+){1,5}")
_MAX_LINE_BYTES = 300
_ALERT = re.compile(
    r"^ {0,3}> ?\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\](?:.*\n {0,3}>)*", re.M | re.I
)
_ALERT_MARKS = re.compile(r"^ {0,3}>(?: ?\[!\w+\])?", re.M)
INLINE_TAG = re.compile(
    r"<(?:/?(?:b|i|u|s|em|strong|span|sub|sup|del|ins|font|small|mark|wbr)"
    r"(?:\s[^<>=]{0,40}=[^<>]{0,500})?\s?/?>|(?<=\w<)!--[^<>]{0,200}-->(?=\w))",
    re.I,
)
_RARE_INLINE_TAG = re.compile(
    r"</?(?:kbd|var|abbr|cite|q|dfn|bdo|strike|time|ruby|rt|rp|big)"
    r"(?:\s[^<>=]{0,40}=[^<>]{0,500})?\s?/?>",
    re.I,
)
_BLOCK_TAG = re.compile(r"<(?:br ?/?|/?(?:p|div|li|td|th|dt|dd|h[1-6]|summary))>", re.I)
ENTITY = re.compile(r"&(?:[A-Za-z]{2,10}|#\d{2,7}|#[xX][\da-fA-F]{2,6});")
_ESCAPE = re.compile(r"\\(?=[*_#`\[\]<>!.-])")
# Bold that CommonMark rejects, as in "** 64 bit**". Its closing marks are no masked letters.
_LOOSE_BOLD = re.compile(r"(\*\*)(?<![\w*]\*\*) ?\w[^*\n]{0,200}?(\*\*)(?![\w*])")
_UNANSWERED = re.compile(r"_No response_(?<!._No response_)$", re.M)


def render_markdown(text: MappedText, version: int) -> MappedText:
    """Keep the words that the page shows as the author's, whole and without their markup."""
    text = text.in_place(_open_alerts, lambda source: blank_matches(_UNANSWERED, source))
    if _NEEDS_PARSER.search(text.text):
        text = text.edit(_inline_edits(text.text, hides_forms=version == 2))
    text = text.delete(INLINE_TAG)
    if version > 2:
        text = text.delete(_RARE_INLINE_TAG)
    text = text.substitute(ENTITY, _entity)
    blocks = [tag.span() for tag in _BLOCK_TAG.finditer(text.text)] if version > 2 else []
    text = text.in_place(hide_markdown).edit(Edit(*tag, "\n\n") for tag in blocks).delete(_ESCAPE)
    bold = _LOOSE_BOLD.finditer(text.text)
    return text.edit(Edit(*found.span(mark)) for found in bold for mark in (1, 2))


def _entity(entity: str) -> str:
    """An escaped angle bracket or backtick is text, and must not become markup."""
    return re.sub(r"[<>`\[\n\r]", " ", html.unescape(entity))


def _open_alerts(text: str) -> str:
    """GitHub's alerts are written as quotations, but the words are the author's own."""
    if "[!" not in text:
        return text
    marks = (_ALERT_MARKS.finditer(text, *alert.span()) for alert in _ALERT.finditer(text))
    return blank(text, [mark.span() for found in marks for mark in found])


def _inline_edits(text: str, *, hides_forms: bool) -> list[Edit]:
    source = text.encode()
    events: Any = pyromark.events_with_range(text, options=_OPTIONS)
    edits: list[Edit] = []
    headings: list[Edit] = []
    for event, where in events:
        start, end = where["start"], where["end"]
        match event:
            case {"Code": code}:
                edits.append(Edit(start, end, _inline_code(code, source, start, end)))
            case {"Start": str(tag)} if tag in _DELIMITER_BYTES:
                if tag == "Strong" and not _beside(source, start, end).strip(b": \t"):
                    headings.append(Edit(start, end))
                edits += _delimiters(source, start, end, _DELIMITER_BYTES[tag])
            case {"Start": {"Heading": _}} if source[start : start + 1] == b"#":
                headings.append(Edit(start, start + len(source[start:end].rstrip())))
            case {"TaskListMarker": _} if hides_forms:
                line = source[start : start + _MAX_LINE_BYTES].partition(b"\n")[0]
                if len(line) < _MAX_LINE_BYTES:
                    edits += _boilerplate([Edit(start, start + len(line))], source)
    # Several headings with text between them are a form, and its questions are not the author's.
    between = zip(headings, headings[1:], strict=False)
    if hides_forms and any(source[above.end : below.start].strip() for above, below in between):
        edits += _boilerplate(headings, source)
    spans = character_spans(text, source, [(edit.start, edit.end) for edit in edits])
    return [Edit(*span, edit.text) for span, edit in zip(spans, edits, strict=True)]


def _inline_code(code: str, source: bytes, start: int, end: int) -> str:
    """In a sentence, plain words stay, in quotes: backticks do not make an insult code."""
    if not re.search(rb"[A-Za-z\x80-\xff]", re.sub(rb"`[^`]*`", b"", _beside(source, start, end))):
        return " "
    return f"'{code}'" if _PLAIN_WORDS.fullmatch(code) else CODE_WORD


def _delimiters(source: bytes, start: int, end: int, width: int) -> Iterator[Edit]:
    """The marks around emphasis. The parser also pairs the masks of "f**k this s**t"."""
    if source[start - 1 : start].isalpha():
        before = re.split(rb"[^A-Za-z*]", source[max(0, start - 20) : start])[-1]
        word = before + re.split(rb"[^A-Za-z*]", source[start : start + 20])[0]
        if b" " in source[start:end] or is_masked_word(word.decode()):
            return
    if source[start : start + width] == source[start : start + 1] * width:
        yield Edit(start, start + width)
        yield Edit(end - width, end)


def _boilerplate(lines: list[Edit], source: bytes) -> list[Edit]:
    return [line for line in lines if not has_rude_word(source[line.start : line.end].decode())]


def _beside(source: bytes, start: int, end: int) -> bytes:
    """The rest of a span's line, as far as it is near."""
    before = source[max(0, start - _MAX_LINE_BYTES) : start].rpartition(b"\n")[2]
    return before + source[end : end + _MAX_LINE_BYTES].partition(b"\n")[0]
