"""Hiding parts of a text without moving the rest, so that offsets stay valid."""

import re
from collections.abc import Iterable

from comity.text.offsets import Span


def blank(text: str, spans: Iterable[Span]) -> str:
    """Overwrite `spans` with spaces, keeping line breaks. Spans may overlap and be unordered."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end <= done:
            continue
        start = max(start, done)
        pieces.append(text[done:start])
        pieces.append("\n".join(" " * len(line) for line in text[start:end].split("\n")))
        done = end
    return "".join(pieces) + text[done:] if pieces else text


def blank_matches(pattern: re.Pattern[str], text: str) -> str:
    """Blank every match of `pattern`."""
    return blank(text, [match.span() for match in pattern.finditer(text)])
