"""From rows of cells to records: finding the header under a title, and naming the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from comity.offline.files import limits
from comity.offline.files.columns import TEXT, Role, fold_name, is_common_name
from comity.offline.files.records import Record
from comity.offline.files.source import Source

SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 20
# Missing cells are filled in, which under a huge header would cost far more than the file's size.
_MAX_MISSING_CELLS = 1000
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_TOTAL = re.compile(r"(?:Grand )?(?:Totals?|Sum):?", re.I)
_MARKDOWN_RULE = re.compile(":?-{3,}:?")


class Line(NamedTuple):
    """A row that is not empty. `number` counts from 1, as an editor or a spreadsheet does."""

    number: int
    cells: list[str]
    after_gap: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class Layout(NamedTuple):
    """Where a table's data starts, and its header's cells, if it has a header.

    `rank` is that of the header's best name for the wanted role. `doubtful` says that nothing but
    its short cells shows the row to be a header.
    """

    start: int
    names: list[str]
    rank: int
    doubtful: bool = False

    @property
    def columns(self) -> list[str]:
        """The names, with one made up for a blank cell and a number after one that repeats."""
        seen: Counter[str] = Counter()
        columns = []
        for index, cell in enumerate(self.names):
            name = base = cell.strip() or f"column {index + 1}"
            while seen[name]:
                seen[base] += 1
                name = f"{base} ({seen[base]})"
            seen[name] += 1
            columns.append(name)
        return columns


def used_rows(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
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
        if (size := size + sum(map(len, line.cells)) + len(line.cells)) > 1 << 24:
            break
    return sample


def find_layout(sample: Sequence[Line], role: Role, header: bool | None) -> Layout:
    """Find the header among the first rows. `header` says whether there is one, if known."""
    if header is False or not sample or len(sample[0].cells) > limits.MAX_COLUMNS:
        return Layout(0, [], 0)
    candidates = list(_below_titles(sample))
    best, found = (0, 0), None
    for index in candidates:
        filled = sample[index].filled
        rank = max(map(role.rank, filled))
        if rank and (len(filled), rank) > best and (header or not _is_data(sample[index:], role)):
            best, found = (len(filled), rank), Layout(index + 1, sample[index].cells, rank)
            if rank == 2 and len(filled) > 1 and _looks_like_header(filled):
                break
    if found:
        return found
    width = Counter(len(line.filled) for line in sample).most_common(1)[0][0]
    index = next((i for i in candidates if len(sample[i].filled) >= width), 0)
    # A header with blank cells looks narrower than its rows.
    same_width = len(sample[0].cells) == len(sample[index].cells) > 1
    for at in (index, 0) if same_width else (index,):
        if header or _looks_like_header(sample[at].filled):
            return Layout(at + 1, sample[at].cells, 0, not (header or _is_header(sample[at:])))
    return Layout(0, [], 0)


def to_records(
    source: Source, lines: Iterator[Line], layout: Layout, unit: str
) -> Iterator[Record]:
    """The rows below the header. `unit` is "line" for text, whose rows must be as wide as it."""
    above = list(islice(lines, layout.start))
    if len(above) > 1:
        source.note(f"the header is on {unit} {above[-1].number}; what is above it was skipped")
    names = layout.columns
    named = {index for index, name in enumerate(layout.names) if name.strip()}
    width = len(names)
    for line, following in pairwise(chain(lines, [None])):
        assert line is not None
        cells, filled, place, problem = line.cells, line.filled, f"{unit} {line.number}", ""
        cut_off: tuple[str, ...] = ()
        if len(cells) > limits.MAX_COLUMNS:
            raise source.error(place, f"it is {limits.over(limits.MAX_COLUMNS, 'columns')}")
        if len(named) > 1 and cells == layout.names:
            source.note(f"{place} repeats the header; such rows were skipped", kind="header")
            continue
        if len(named) > 1 and len(filled) > 1 and all(map(_MARKDOWN_RULE.fullmatch, filled)):
            continue
        if following is None and _is_total(filled):
            source.note(f"{place} holds totals and was skipped")
            continue
        width = width or len(cells)
        if unit == "line" and "".join(cells[width:]).strip():
            problem = (
                f"it has {len(cells)} cells where the table has {width}; "
                "put quotes around a text that holds the separator"
            )
        elif unit == "line" and len(cells) + _MAX_MISSING_CELLS < width:
            raise source.error(place, f"it has {len(cells)} cells where the table has {width:,}")
        elif unit == "line" and len(cells) <= max(named, default=-1):
            short = f"{place} has fewer cells than the header; missing cells were read as empty"
            source.note(short, kind="short")
            # Without an id in front, it may be the rest of the row above.
            if not re.fullmatch(r"\S*\d\S*", cells[0].strip()):
                cut_off = tuple(names[len(cells) :])
        names += [f"column {index + 1}" for index in range(len(names), len(cells))]
        cells = cells + [""] * (len(names) - len(cells))
        fields = {names[i]: cell for i, cell in enumerate(cells) if i in named or cell.strip()}
        yield Record(place, fields, problem, cut_off)


def _below_titles(sample: Sequence[Line]) -> Iterator[int]:
    """The rows that could be the header, since whatever is above them could be a title."""
    widest, has_names = 0, False
    for index, line in enumerate(sample[:_MAX_TITLE_ROWS]):
        if len(line.cells) > limits.MAX_COLUMNS:
            return
        filled = line.filled
        if filled[0].startswith("# ") and len(filled[0].split()) > 1 and len(filled) < 3:
            continue
        is_names = _looks_like_header(filled)
        # Details such as "Exported:,2024-03-01" are as wide as a table of two columns.
        below_details = len(filled) == widest and is_names and not has_names
        if len(filled) > widest or line.after_gap or (widest == 1 and index < 3) or below_details:
            yield index
        has_names = has_names or (is_names and len(filled) > 1 and not filled[0].endswith(":"))
        widest = max(widest, len(filled))


def _is_total(filled: Sequence[str]) -> bool:
    figures = (_NUMBER_OR_DATE.fullmatch(cell) or cell.startswith("=") for cell in filled[1:])
    return len(filled) > 1 and bool(_TOTAL.fullmatch(filled[0])) and all(figures)


def _columns(rows: Sequence[Line]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of the first row, with the filled cells below it."""
    for at, name in enumerate(rows[0].cells):
        below = ("".join(line.cells[at : at + 1]).strip() for line in rows[1:])
        yield name.strip(), list(filter(None, below))


def _is_data(rows: Sequence[Line], role: Role) -> bool:
    """Whether a cell such as "comment" is a row's kind, and the text is in another column."""
    columns = list(_columns(rows)) if role.name == TEXT.name else []
    if any(" " in cell for name, cells in columns if role.rank(name) for cell in cells):
        return False
    return any(
        " " in name and (name.endswith((".", "!")) or any(cell.count(" ") > 1 for cell in cells))
        for name, cells in columns
    )


def _is_header(rows: Sequence[Line]) -> bool:
    """Whether the first row has a word above a column of numbers, or short and common names."""
    columns = [(name, cells) for name, cells in _columns(rows) if name]
    return any(cells and all(map(_NUMBER_OR_DATE.fullmatch, cells)) for _, cells in columns) or (
        any(is_common_name(name) for name, _ in columns) and not any(" " in n for n, _ in columns)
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
