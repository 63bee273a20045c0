"""CSV and TSV: finding the separator, and reading rows without losing any to a stray quote."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise, tee

from comity.offline.files import limits
from comity.offline.files.columns import Role
from comity.offline.files.grid import Layout, Line, find_layout, first_rows, to_records, used_rows
from comity.offline.files.records import Record
from comity.offline.files.source import Source

# The separator of a table with one column. Decoded text never holds this character.
_ONE_COLUMN = "\ud800"
_HINT = re.compile(r"\"?sep=(.)\"?\s*", re.I)


@dataclass(frozen=True)
class Delimited:
    """A text file as a table. `fit` is the share of its first rows that have the same width."""

    source: Source
    separator: str
    layout: Layout
    fit: float

    @property
    def is_wide(self) -> bool:
        return self.separator != _ONE_COLUMN

    def records(self) -> Iterator[Record]:
        later = [name for name in self.layout.names[1:] if name]
        padded = bool(later) and all(name.startswith(" ") for name in later)
        rows = split_rows(self.source, self.separator, padded=padded, noting=True)
        return to_records(self.source, used_rows(rows), self.layout, unit="line")


def find_delimited(source: Source, role: Role, header: bool | None) -> Delimited:
    """Choose the separator under which the file's first rows make the most sense."""

    def attempt(separator: str) -> Delimited:
        sample = first_rows(used_rows(split_rows(source, separator)))
        layout = find_layout(sample, role, header)
        rows = [line.cells for line in sample[max(layout.start - 1, 0) :]]
        if not rows or (width := len(rows[0])) == 1:
            return Delimited(source, _ONE_COLUMN, layout, 0.0)
        if width > limits.MAX_COLUMNS and (source.format == "csv" or role.best(rows[0])):
            over = limits.over(limits.MAX_COLUMNS, "columns")
            raise source.error(f"line {sample[0].number}", f"it is {over}")
        if not layout.rank and _splits_sentences(sample):
            return Delimited(source, separator, layout, 0.0)
        # A separator at the end of every row but the header adds no cell.
        fitting = sum(len(row) >= width and not "".join(row[width:]).strip() for row in rows)
        return Delimited(source, separator, layout, fitting / len(rows))

    if hint := _HINT.fullmatch(next(source.lines(), "")):
        return attempt(hint[1])
    single = attempt(_ONE_COLUMN)

    def is_plausible(table: Delimited) -> bool:
        if table.layout.rank:
            return table.is_wide and (table.layout.start == 1 or table.fit > 0.5)
        return table.fit >= (0.5 if table.layout.names else 0.9) and not single.layout.rank

    plausible = filter(is_plausible, map(attempt, ",\t;|"))
    return max(plausible, key=lambda table: (table.layout.rank, table.fit), default=single)


def _splits_sentences(sample: Iterable[Line]) -> bool:
    """Whether the separator is only punctuation: after a word, and before a space."""
    pairs = (pair for line in sample for pair in pairwise(line.cells))
    return all(before[-1:].isalpha() and after.startswith(" ") for before, after in pairs)


def split_rows(
    source: Source, separator: str, *, padded: bool = False, noting: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells. `padded` rows have a space after separators.

    One unclosed quote would swallow the rows below it, so a row that `csv` rejects is taken to be
    one line, in which quotes are text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines, number, wasted = source.lines(), 1, 0
    while first := next(lines, ""):
        lines, below, again = tee(lines, 3)
        # Skipping every space would turn a Markdown code block into prose, so it is rarely done.
        spaces = padded and f'{separator} "' in first
        trimmed = (re.sub(r'"[ ]+(?=[\r\n]*\Z)', '"', line) for line in chain([first], again))
        for attempt in (chain([first], below), trimmed):
            row = _bounded(attempt, source, number)
            reader = csv.reader(row, delimiter=separator, strict=True, skipinitialspace=spaces)
            try:
                cells, length = next(reader), reader.line_num
                break
            except csv.Error:
                wasted += reader.line_num
        else:
            if wasted > 10 * number + 5_000_000:
                raise source.error(f"line {number}", "too many quotes are never closed")
            cells, length = first.rstrip("\r\n").split(separator), 1
            if noting:
                stray = f"line {number} has a quote that does not enclose a cell"
                source.note(f"{stray}; such quotes were kept as text", kind="quote")
        # Tab-separated files are often written with no quoting, and two quotes can pair by chance.
        if noting and separator == "\t" and any(re.search(r"\n[^\t\n]+\t", c) for c in cells):
            joined = f"the quoted cell on line {number} runs over lines that look like rows"
            source.note(f"{joined}; they were read as one cell", kind="joined")
        if padded and not spaces:
            cells[1:] = [cell.removeprefix(" ") for cell in cells[1:]]
        yield number, [] if number == 1 and _HINT.fullmatch(first) else cells
        next(islice(lines, length - 1, length - 1), None)
        number += length


def _bounded(lines: Iterable[str], source: Source, number: int) -> Iterator[str]:
    size = 0
    for line in lines:
        if (size := size + len(line)) > limits.MAX_LINE_CHARACTERS:
            over = limits.over(limits.MAX_LINE_CHARACTERS)
            raise source.error(f"line {number}", f"its row is {over}, or a quote is not closed")
        yield line
