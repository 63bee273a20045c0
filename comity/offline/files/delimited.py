"""CSV and TSV: finding the separator, and splitting rows without losing any to a stray quote.

The `csv` module lets one unclosed quote swallow the rows below it, or in strict mode gives up on
them. Comments are full of quotes, so here a cell whose quotes do not close properly is read as
it stands, and reading goes on with the next line.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from comity.offline.files.columns import Role
from comity.offline.files.grid import (
    SAMPLE_ROWS,
    Layout,
    Line,
    find_layout,
    to_records,
    without_empty,
)
from comity.offline.files.records import Record
from comity.offline.files.source import Source

_SEPARATORS = (",", "\t", ";", "|")
_ONE_COLUMN = "\n"
"""The separator of a table with one column: no line holds it before its end."""
_HINT = re.compile(r"\"?sep=(.)\"?\s*", re.I)
_OPENING = re.compile(' *"')
_INSIDE = re.compile('(?:[^"]++|"")*+')
_MAX_CELL_CHARACTERS = 1 << 23


@dataclass(frozen=True)
class Delimited:
    """A text file, and the way to read it as a table."""

    source: Source
    separator: str
    layout: Layout
    fit: float
    """The share of the first rows that have as many cells as the header."""

    @property
    def is_wide(self) -> bool:
        return self.separator != _ONE_COLUMN

    def records(self) -> Iterator[Record]:
        def note_quote(number: int) -> None:
            self.source.note(
                f"line {number} has a quote that does not enclose a cell; "
                "such quotes were kept as text",
                kind="quote",
            )

        lines = _lines(self.source, self.separator, note_quote)
        later = self.layout.names[1:]
        if any(later) and all(name.startswith(" ") for name in later if name):
            lines = (line._replace(cells=_unpadded(line.cells)) for line in lines)
        if self.separator == "\t":
            lines = self._noting_joined(lines)
        return to_records(self.source, lines, self.layout, unit="line", ragged=False)

    def _noting_joined(self, lines: Iterable[Line]) -> Iterator[Line]:
        # Tab-separated files are often written with no quoting, and two quotes can pair by chance.
        for line in lines:
            if any(re.search(r"\n[^\t\n]+\t", cell) for cell in line.cells):
                self.source.note(
                    f"the quoted cell on line {line.number} runs over lines that look like rows; "
                    "they were read as one cell",
                    kind="joined",
                )
            yield line


def find_delimited(source: Source, role: Role, header: bool | None) -> Delimited:
    """Choose the separator under which the file's first rows make the most sense."""

    def attempt(separator: str) -> Delimited:
        sample = list(islice(_lines(source, separator), SAMPLE_ROWS))
        layout = find_layout(sample, role, header)
        widths = [len(line.cells) for line in sample[max(layout.start - 1, 0) :]]
        if not widths or widths[0] == 1:
            return Delimited(source, _ONE_COLUMN, layout, 0.0)
        if not layout.rank and _splits_sentences(sample):
            return Delimited(source, separator, layout, 0.0)
        # A separator at the end of every row but the header adds no cell.
        fitting = sum(
            len(line.cells) >= widths[0] and not "".join(line.cells[widths[0] :]).strip()
            for line in sample[-len(widths) :]
        )
        return Delimited(source, separator, layout, fitting / len(widths))

    if hint := _HINT.fullmatch(next(source.lines(), "")):
        return attempt(hint[1])
    single = attempt(_ONE_COLUMN)

    def is_plausible(table: Delimited) -> bool:
        if table.layout.rank:
            return table.is_wide and (table.layout.start == 1 or table.fit > 0.5)
        return table.fit >= (0.5 if table.layout.names else 0.9) and not single.layout.rank

    plausible = filter(is_plausible, map(attempt, _SEPARATORS))
    return max(plausible, key=lambda table: (table.layout.rank, table.fit), default=single)


def _splits_sentences(sample: Iterable[Line]) -> bool:
    """Whether the separator is only punctuation: after a word, and before a space."""
    return all(
        before[-1:].isalpha() and after.startswith(" ")
        for line in sample
        for before, after in pairwise(line.cells)
    )


def split_rows(
    lines: Iterable[str], separator: str, on_stray_quote: Callable[[int], None] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells. `lines` keep their line ends."""
    ahead = _Lookahead(lines)
    closing = re.compile(rf'" *(?={re.escape(separator)}|[\r\n]|\Z)')
    while (line := ahead.take()) is not None:
        number = ahead.taken
        if '"' not in line:
            yield number, line.rstrip("\r\n").split(separator)
            continue
        cells, position = [], 0
        while True:
            opening = _OPENING.match(line, position)
            quoted = opening and _quoted(line, opening.end(), ahead, closing)
            if quoted:
                cell, line, end = quoted
            else:
                if opening and on_stray_quote:
                    on_stray_quote(ahead.taken)
                last = len(line.rstrip("\r\n"))
                end = line.find(separator, position, last)
                end = last if end < 0 else end
                cell = line[position:end]
            cells.append(cell)
            if line[end : end + 1] in ("", "\r", "\n"):
                break
            position = end + 1
        yield number, cells


class _Lookahead:
    """Lines that can be looked at before they are taken."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._waiting: deque[str] = deque()
        self.taken = 0

    def take(self) -> str | None:
        self.taken += 1
        return self._waiting.popleft() if self._waiting else next(self._lines, None)

    def coming(self) -> Iterator[str]:
        yield from self._waiting
        for line in self._lines:
            self._waiting.append(line)
            yield line


def _quoted(
    line: str, start: int, ahead: _Lookahead, closing: re.Pattern[str]
) -> tuple[str, str, int] | None:
    """A quoted cell's text, its last line and its end there; None if it does not close."""
    parts, size, coming = [], 0, ahead.coming()
    while True:
        inside = _INSIDE.match(line, start)
        assert inside is not None
        parts.append(inside[0])
        size += len(inside[0])
        if inside.end() < len(line):
            break
        line, start = next(coming, ""), 0
        if not line or size > _MAX_CELL_CHARACTERS:
            return None
    closed = closing.match(line, inside.end())
    if not closed:
        return None
    for _ in parts[1:]:
        ahead.take()
    return "".join(parts).replace('""', '"'), line, closed.end()


def _lines(
    source: Source, separator: str, on_stray_quote: Callable[[int], None] | None = None
) -> Iterator[Line]:
    lines = (
        "\n" if index == 0 and _HINT.fullmatch(line) else line
        for index, line in enumerate(source.lines())
    )
    return without_empty(split_rows(lines, separator, on_stray_quote))


def _unpadded(cells: list[str]) -> list[str]:
    # One space only: in Markdown, four more make a code block.
    return [cells[0], *(cell.removeprefix(" ") for cell in cells[1:])]
