"""Hiding parts of a text without moving the rest, so that offsets stay valid."""

import re
from collections.abc import Callable, Iterable

from comity.text.offsets import MappedText, Span


def blank(text: str, spans: Iterable[Span]) -> str:
    """Overwrite `spans` with spaces, keeping line breaks. Spans may overlap and be unordered."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end <= done:
            continue
        start = max(start, done)
        pieces.append(text[done:start])
        pieces.append(_spaces(text[start:end]))
        done = end
    return "".join(pieces) + text[done:] if pieces else text


def blank_matches(pattern: re.Pattern[str], text: str) -> str:
    """Blank every match of `pattern`."""
    return pattern.sub(lambda match: _spaces(match[0]), text)


def holds_any(text: str, *marks: str) -> bool:
    """Whether `text` holds one of `marks`. It is far quicker than a pattern that finds nothing."""
    return any(map(text.__contains__, marks))


def _spaces(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return "\n".join([" " * len(line) for line in text.split("\n")])


def sparing(pattern: re.Pattern[str], hide: Callable[[str], str]) -> Callable[[str], str]:
    """Like `hide`, which takes the matches of `pattern` for spaces, and leaves them as they are."""

    def hide_the_rest(text: str) -> str:
        spared = [(*match.span(), match[0]) for match in pattern.finditer(text)]
        return MappedText(hide(blank_matches(pattern, text))).edit(spared).text

    return hide_the_rest
