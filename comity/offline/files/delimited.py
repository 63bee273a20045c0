"""CSV and TSV: finding the separator, and reading rows without losing any to a stray quote."""

import csv
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from comity.offline.files import limits
from comity.offline.files.columns import Role
from comity.offline.files.grid import (
    Layout,
    Line,
    find_layout,
    first_rows,
    to_records,
    without_empty,
)
from comity.offline.files.records import Record
from comity.offline.files.source import Source

_SEPARATORS = (",", "\t", ";", "|")
_ONE_COLUMN = "\ud800"
"""The separator of a table with one column. Decoded text never holds this character."""
_HINT = re.compile(r"\"?sep=(.)\"?\s*", re.I)
_OPENING = re.compile(' *"')
_LOOKAHEAD_CHARACTERS = 1 << 16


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
        sample = first_rows(_lines(source, separator))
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


class _LongRow(Exception):
    """Its argument is the number of the row's first line."""


def split_rows(
    lines: Iterable[str], separator: str, on_stray_quote: Callable[[int], None] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells. `lines` keep their line ends.

    `csv` lets one unclosed quote swallow the rows below it, or in strict mode gives up. Comments
    are full of quotes, so a row that it rejects is read again with stray quotes as text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines = iter(lines)
    put_back: deque[str] = deque()
    taken: list[str] = []

    number, size = 1, 0

    def take() -> str:
        nonlocal size
        taken.append(put_back.popleft() if put_back else next(lines, ""))
        size += len(taken[-1])
        return taken[-1]

    def row_lines() -> Iterator[str]:
        for line in iter(take, ""):
            if size > limits.MAX_LINE_CHARACTERS:
                raise _LongRow(number)
            yield line

    while True:
        try:
            cells = next(csv.reader(row_lines(), delimiter=separator, strict=True))
        except StopIteration:
            return
        except csv.Error:
            cells = None
        # To `csv`, a quote after a space, as in `1, "a, b"`, does not open a cell.
        if cells is None or any(map(_OPENING.match, cells)):
            # A later cell of the row may go on below the line at which `csv` stopped.
            enough = size + _LOOKAHEAD_CHARACTERS
            while size < enough and take():
                pass
            cells, length, has_stray = _split_leniently("".join(taken), separator)
            if has_stray and on_stray_quote:
                on_stray_quote(number)
            used = bisect_left(list(accumulate(map(len, taken))), length + 1) + 1
            put_back.extendleft(reversed(taken[used:]))
            del taken[used:]
        yield number, cells
        number, size = number + len(taken), 0
        taken.clear()


def _split_leniently(text: str, separator: str) -> tuple[list[str], int, bool]:
    """The first row's cells, its length without the line end, and whether a quote was stray."""
    ends = re.escape(separator) + "\r\n"
    cell = re.compile(rf'(?: *"((?:[^"]++|"")*+)" *|([^{ends}]*))([{ends}]|\Z)')
    cells, has_stray = [], False
    for found in cell.finditer(text):
        quoted, plain, end = found.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        has_stray = has_stray or bool(plain and _OPENING.match(plain))
        if end != separator:
            break
    return cells, found.start(3), has_stray


def _lines(
    source: Source, separator: str, on_stray_quote: Callable[[int], None] | None = None
) -> Iterator[Line]:
    lines = (
        "\n" if index == 0 and _HINT.fullmatch(line) else line
        for index, line in enumerate(source.lines())
    )
    try:
        yield from without_empty(split_rows(lines, separator, on_stray_quote))
    except _LongRow as row:
        problem = f"its row is {limits.over(limits.MAX_LINE_CHARACTERS)}, or a quote is not closed"
        raise source.error(f"line {row.args[0]}", problem) from None


def _unpadded(cells: list[str]) -> list[str]:
    # One space only: in Markdown, four more make a code block.
    return [cells[0], *(cell.removeprefix(" ") for cell in cells[1:])]
