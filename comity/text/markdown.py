"""Hiding Markdown and HTML that is not the author's prose: code, images and link targets."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyromark

from comity.text.masking import blank, blank_matches
from comity.text.offsets import Span

_NEEDS_PARSER = re.compile(r"[`\[<>]|~~~|^(?: {4}| {0,3}\t)", re.M)
_QUOTED_LINE = re.compile(r"^[ \t]*>.*", re.M)
_PLAIN_SENTENCE = re.compile(r"[ \t]*(?:[A-Za-z][A-Za-z'’]*[,.!?:]? +){5}")
_HIDDEN_ELEMENT = re.compile(
    r"<!--|<(pre|code|tt|samp|kbd|blockquote|script|style)(?:\s[^<>]{0,500})?>", re.I
)
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|p|br|hr|em|strong|img|div|span|sub|sup|del|ins|details|summary|h[1-6]|ul|ol"
    r"|li|table|thead|tbody|tr|td|th|video|picture|source|font|center|small|pre|code|blockquote)"
    r"(?:\s[^<>=]{0,40}=[^<>]{0,2000}|\s+open)?\s?/?>",
    re.I,
)
_MARKUP = re.compile(
    r"^[ \t]*(?:#{1,6}(?= )|[-*+] \[[ xX]\]|\[[^\]\n]{1,100}\]:[ \t]+(?=\S*[/#])\S+[ \t]*$)"
    r"|&(?:[a-z]{2,6}|#\d{2,6});",
    re.M,
)


def hide_markdown(text: str) -> str:
    """Blank code, quoted lines, images, link targets and HTML. The length does not change."""
    if _NEEDS_PARSER.search(text):
        text = blank(text, _parsed_spans(text, indented_code=True))
        # Only marked lines are quotation. CommonMark would also take an unmarked line below
        # them, but in mail that line is the reply.
        text = blank_matches(_QUOTED_LINE, text)
        if "<" in text:
            text = blank_matches(_TAG, blank(text, _hidden_elements(text)))
            # An HTML block shields the fences inside it from the first pass. Indentation now
            # includes what was blanked, so it no longer means code.
            text = blank(text, _parsed_spans(text, indented_code=False))
    return blank_matches(_MARKUP, text)


def _parsed_spans(text: str, *, indented_code: bool) -> list[Span]:
    encoded = text.encode()
    return character_spans(text, encoded, list(_byte_spans(text, encoded, indented_code)))


def character_spans(text: str, encoded: bytes, spans: list[Span]) -> list[Span]:
    """The parser's spans, which count the bytes of `encoded`, as spans of `text`."""
    if not spans or len(encoded) == len(text):
        return spans
    starts_character = (np.frombuffer(encoded, np.uint8) & 0xC0) != 0x80
    characters_before = np.concatenate(([0], np.cumsum(starts_character)))
    return [(start, end) for start, end in characters_before[np.array(spans)].tolist()]


def _byte_spans(text: str, encoded: bytes, indented_code: bool) -> Iterator[Span]:
    events: Any = pyromark.events_with_range(text)
    content_end = quoted_until = 0
    for event, where in events:
        start, end = where["start"], where["end"]
        match event:
            case {"Start": {"CodeBlock": "Indented"}}:
                if indented_code and not _is_indented_prose(encoded[start:end].decode()):
                    yield start, end
            case {"Code": _} | {"Start": {"CodeBlock": _} | {"Image": _}}:
                yield start, end
            case {"Start": {"BlockQuote": _}} if start >= quoted_until:
                # A quotation inside a list item does not start its line.
                line_end = encoded.find(b"\n", start, end)
                quoted_until = end if line_end < 0 else line_end
                yield start, quoted_until
            case {"Start": {"Link": _}}:
                yield start, start + 1
                end = start + 1
            case {"End": "Link"}:
                yield content_end, end
        content_end = end


def _is_indented_prose(block: str) -> bool:
    """Mail and pasted text indent ordinary sentences, which CommonMark takes for code."""
    return _PLAIN_SENTENCE.match(block) is not None and not re.search(r"[={}]|\w\(", block)


def _hidden_elements(text: str) -> Iterator[Span]:
    """Comments and code-like elements, with their content. An unclosed one hides nothing."""
    unclosed: set[str] = set()
    position = 0
    while opening := _HIDDEN_ELEMENT.search(text, position):
        position = opening.end()
        closer = f"</{opening[1].lower()}>" if opening[1] else "-->"
        if closer in unclosed:
            continue
        if closing := re.compile(closer, re.I).search(text, position):
            position = closing.end()
            yield opening.start(), position
        else:
            unclosed.add(closer)
