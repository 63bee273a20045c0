"""Rewriting a text while remembering where each part of it came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Span = tuple[int, int]
"""Start and exclusive end, in code points."""


class Edit(NamedTuple):
    """Put `text` in the place of `start:end`."""

    start: int
    end: int
    text: str = ""


_Move = tuple[int, int, int, int]
"""Where one edit's text starts and ends after a rewrite, and the same of what it replaced."""


@dataclass(frozen=True, slots=True)
class MappedText:
    """A text, with a map from its offsets to those of the text that it was made from."""

    text: str
    rewrites: tuple[list[_Move], ...] = ()

    def edit(self, edits: Iterable[tuple[int, int, str]]) -> "MappedText":
        """Apply edits, given in any order. Of two that overlap, the earlier or longer wins."""
        return self._apply(sorted(edits, key=lambda edit: (edit[0], -edit[1])))

    def substitute(self, pattern: re.Pattern[str], rewrite: Callable[[str], str]) -> "MappedText":
        """Replace each match of `pattern` with what `rewrite` makes of it."""
        if not (first := pattern.search(self.text)):
            return self
        matches = pattern.finditer(self.text, first.start())
        return self._apply([(*m.span(), new) for m in matches if (new := rewrite(m[0])) != m[0]])

    def delete(self, pattern: re.Pattern[str]) -> "MappedText":
        """Remove each match of `pattern`, closing the gap."""
        return self.substitute(pattern, lambda _: "")

    def in_place(self, *steps: Callable[[str], str]) -> "MappedText":
        """Apply functions that keep the text's length, such as those that blank parts of it."""
        text = self.text
        for step in steps:
            text = step(text)
        return MappedText(text, self.rewrites)

    def original(self, start: int, end: int) -> Span:
        """Where a span that is not empty came from. Part of a replacement stands for all of it."""
        return _original(self.rewrites, start, end)

    def shortened(self) -> Iterator[Span]:
        """Where the text was that edits dropped, or put something much shorter in the place of."""
        for depth, moves in enumerate(self.rewrites):
            for start, end, old_start, old_end in moves:
                if (old_end - old_start) - (end - start) > 2:
                    yield _original(self.rewrites[:depth], old_start, old_end)

    def _apply(self, edits: list[tuple[int, int, str]]) -> "MappedText":
        if not edits:
            return self
        pieces: list[str] = []
        moves: list[_Move] = []
        done = growth = 0
        for start, end, text in edits:
            if start >= done:
                pieces += self.text[done:start], text
                moves.append((start + growth, start + growth + len(text), start, end))
                done, growth = end, growth + len(text) - (end - start)
        return MappedText("".join(pieces) + self.text[done:], (*self.rewrites, moves))


def is_within(position: int, spans: Sequence[Span]) -> bool:
    """Whether one of `spans`, which are in order and apart, holds the position."""
    before = bisect_right(spans, position, key=lambda span: span[0])
    return before > 0 and position < spans[before - 1][1]


def _original(rewrites: Sequence[list[_Move]], start: int, end: int) -> Span:
    """Each end moves with the last edit before it, or to the end of the edit that it is in."""
    for moves in reversed(rewrites):
        if before := bisect_left(moves, (start + 1,)):
            _, new_end, old_start, old_end = moves[before - 1]
            start = old_start if start < new_end else start + old_end - new_end
        if before := bisect_left(moves, (end,)):
            _, new_end, _, old_end = moves[before - 1]
            end = old_end + max(0, end - new_end)
    return start, end
