"""Rewriting a text while remembering where each part of it came from."""

import re
from bisect import bisect_right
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


class _Move(NamedTuple):
    """Where one edit's text stands after a rewrite, and what it replaced."""

    start: int
    end: int
    old_start: int
    old_end: int


@dataclass(frozen=True, slots=True)
class MappedText:
    """A text, with a map from its offsets to those of the text that it was made from."""

    text: str
    rewrites: tuple[list[_Move], ...] = ()

    def edit(self, edits: Iterable[Edit]) -> "MappedText":
        """Apply edits, given in any order. Of two that overlap, the earlier or longer wins."""
        pieces: list[str] = []
        moves: list[_Move] = []
        done = growth = 0
        for start, end, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if start >= done:
                pieces += self.text[done:start], text
                moves.append(_Move(start + growth, start + growth + len(text), start, end))
                done, growth = end, growth + len(text) - (end - start)
        if not moves:
            return self
        return MappedText("".join(pieces) + self.text[done:], (*self.rewrites, moves))

    def substitute(self, pattern: re.Pattern[str], rewrite: Callable[[str], str]) -> "MappedText":
        """Replace each match of `pattern` with what `rewrite` makes of it."""
        return self.edit(
            Edit(*match.span(), new)
            for match in pattern.finditer(self.text)
            if (new := rewrite(match[0])) != match[0]
        )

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


def is_within(position: int, spans: Sequence[Span]) -> bool:
    """Whether one of `spans`, which are in order and apart, holds the position."""
    before = bisect_right(spans, position, key=lambda span: span[0])
    return before > 0 and position < spans[before - 1][1]


def _original(rewrites: Sequence[list[_Move]], start: int, end: int) -> Span:
    for moves in reversed(rewrites):
        start, end = _source(moves, start)[0], _source(moves, end - 1)[1]
    return start, end


def _source(moves: list[_Move], position: int) -> Span:
    """What one character replaced, or where it stood if no edit touched it."""
    before = bisect_right(moves, position, key=lambda move: move.start)
    if before:
        move = moves[before - 1]
        if position < move.end:
            return move.old_start, move.old_end
        position += move.old_end - move.end
    return position, position + 1
