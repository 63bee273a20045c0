"""From rows of cells to records: finding the header under a title, and naming the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from comity.offline.files import limits
from comity.offline.files.columns import Role, fold_name
from comity.offline.files.records import Record
from comity.offline.files.source import Source

SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 20
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_TOTAL = re.compile(r"(?:Grand )?(?:Totals?|Sum):?", re.I)
_RULE = re.compile(":?-{3,}:?")
"""A cell of the line under a Markdown table's header."""
_IDENTIFIER = re.compile(r"\S*\d\S*")


class Line(NamedTuple):
    """A row that is not empty. `number` counts from 1, as an editor or a spreadsheet does."""

    number: int
    cells: list[str]
    after_gap: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class Layout(NamedTuple):
    """Where a table starts. Without a header, `names` is empty."""

    start: int
    """How many rows come before the data, the header included."""
    names: list[str]
    rank: int
    """That of the header's best name for the wanted role."""


def without_empty(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    """Drop the rows that hold nothing, and the code fence around a table copied from a page."""
    gap = fenced = False
    for index, (number, cells) in enumerate(rows):
        joined = "".join(cells).strip()
        if index == 0 and re.fullmatch(r"```\w*", joined):
            fenced = True
        elif joined.strip("\x1a") and not (fenced and joined == "```"):
            yield Line(number, cells, gap)
            gap = False
        else:
            gap = True


def first_rows(lines: Iterable[Line]) -> list[Line]:
    """A sample in which to find the header. It has fewer rows if they are huge."""
    sample, size = [], 0
    for line in islice(lines, SAMPLE_ROWS):
        sample.append(line)
        size += sum(map(len, line.cells)) + len(line.cells)
        if size > limits.MAX_LINE_CHARACTERS:
            break
    return sample


def find_layout(sample: Sequence[Line], role: Role, header: bool | None) -> Layout:
    """Find the header among the first rows. `header` says whether there is one, if known."""
    if header is False or not sample or len(sample[0].cells) > limits.MAX_COLUMNS:
        return Layout(0, [], 0)
    candidates = list(_below_titles(sample))
    best: tuple[int, int] = (0, 0)
    found = None
    for index in candidates:
        filled = sample[index].filled
        rank = 0 if _is_numbered_row(sample, index) else max(map(role.rank, filled))
        if rank and (len(filled), rank) > best:
            best, found = (len(filled), rank), Layout(index + 1, sample[index].cells, rank)
            if rank == 2 and len(filled) > 1 and _looks_like_header(filled):
                break
    if found:
        return found
    width = Counter(len(line.filled) for line in sample).most_common(1)[0][0]
    index = next((i for i in candidates if len(sample[i].filled) >= width), 0)
    if header or _looks_like_header(sample[index].filled):
        return Layout(index + 1, sample[index].cells, 0)
    if (
        _looks_like_header(sample[0].filled)
        and len(sample[0].cells) == len(sample[index].cells) > 1
    ):
        return Layout(1, sample[0].cells, 0)
    return Layout(0, [], 0)


def to_records(
    source: Source, lines: Iterator[Line], layout: Layout, *, unit: str, ragged: bool
) -> Iterator[Record]:
    """The rows below the header. Unless `ragged`, each should have as many cells as it has."""
    above = list(islice(lines, layout.start))
    if len(above) > 1:
        source.note(f"the header is on {unit} {above[-1].number}; what is above it was skipped")
    names = _unique(layout.names)
    named = {index for index, name in enumerate(layout.names) if name.strip()}
    width = len(names)
    for line, following in pairwise(chain(lines, [None])):
        assert line is not None
        cells, place, problem = line.cells, f"{unit} {line.number}", ""
        cut_off: tuple[str, ...] = ()
        if len(cells) > limits.MAX_COLUMNS:
            raise source.error(place, f"it is {limits.over(limits.MAX_COLUMNS, 'columns')}")
        if len(named) > 1 and cells == layout.names:
            source.note(f"{place} repeats the header; such rows were skipped", kind="header")
            continue
        if len(named) > 1 and all(map(_RULE.fullmatch, line.filled)) and len(line.filled) > 1:
            continue
        if following is None and _is_total(line.filled):
            source.note(f"{place} holds totals and was skipped")
            continue
        width = width or len(cells)
        if not ragged and any(cell.strip() for cell in cells[width:]):
            problem = (
                f"it has {len(cells)} cells where the table has {width}; "
                "put quotes around a text that holds the separator"
            )
        elif not ragged and len(cells) <= max(named, default=-1):
            source.note(
                f"{place} has fewer cells than the header; missing cells were read as empty",
                kind="short",
            )
            if not _IDENTIFIER.fullmatch(cells[0].strip()):
                cut_off = tuple(names[len(cells) :])
        names += [f"column {index + 1}" for index in range(len(names), len(cells))]
        cells = cells + [""] * (len(names) - len(cells))
        fields = {
            name: cell
            for index, (name, cell) in enumerate(zip(names, cells, strict=True))
            if index in named or cell.strip()
        }
        yield Record(place, fields, problem, cut_off)


def named_columns(layout: Layout) -> list[str]:
    """The columns that the header names, as `to_records` spells them."""
    names = zip(_unique(layout.names), layout.names, strict=True)
    return [name for name, written in names if written.strip()]


def in_table_order(columns: Iterable[str], layout: Layout) -> list[str]:
    """The columns as they stand in the file, whichever row first filled an unnamed one."""
    places = {name: index for index, name in enumerate(_unique(layout.names))}
    return sorted(columns, key=lambda name: places.get(name, len(places)))


def twin_of(column: str) -> str:
    """The name that a second column with the same heading gets."""
    return f"{column} (2)"


def _below_titles(sample: Sequence[Line]) -> Iterator[int]:
    """The rows that could be the header, since whatever is above them could be a title."""
    widest, has_names = 0, False
    for index, line in enumerate(sample[:_MAX_TITLE_ROWS]):
        if len(line.cells) > limits.MAX_COLUMNS:
            return
        filled = line.filled
        if filled[0].startswith("# ") and len(filled[0].split()) > 1 and len(filled) < 3:
            continue
        if len(filled) > widest or line.after_gap or (widest == 1 and index < 3):
            yield index
        elif len(filled) == widest and not has_names and _looks_like_header(filled):
            # Details such as "Exported:,2024-03-01" are as wide as a table of two columns.
            yield index
        if len(filled) > 1 and _looks_like_header(filled) and not filled[0].endswith(":"):
            has_names = True
        widest = max(widest, len(filled))


def _is_total(filled: Sequence[str]) -> bool:
    return (
        len(filled) > 1
        and bool(_TOTAL.fullmatch(filled[0]))
        and all(_NUMBER_OR_DATE.fullmatch(cell) or cell.startswith("=") for cell in filled[1:])
    )


def _is_numbered_row(sample: Sequence[Line], index: int) -> bool:
    """Whether a row is data although one of its cells, such as "comment", is a column's name."""
    return any(len(cell.split()) > 2 for cell in sample[index].filled) and all(
        _NUMBER_OR_DATE.fullmatch(line.cells[0]) for line in sample[index : index + 2]
    )


def _looks_like_header(filled: Sequence[str]) -> bool:
    most_words = 4 if len(filled) > 1 else 2
    return len(set(map(fold_name, filled))) > len(filled) / 2 and all(
        len(cell) <= 50
        and len(cell.split()) <= most_words
        and not cell.endswith(("!", "?"))
        and (len(filled) > 1 or ", " not in cell)
        and not _NUMBER_OR_DATE.fullmatch(cell)
        for cell in filled
    )


def _unique(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for index, cell in enumerate(header):
        name = base = cell.strip() or f"column {index + 1}"
        count = 1
        while name in names:
            count += 1
            name = f"{base} ({count})"
        names[name] = None
    return list(names)
