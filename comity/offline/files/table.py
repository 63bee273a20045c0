"""Any supported file as a table of records, with the column that was asked for."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.columns import TEXT, Role, fold_name, listed
from comity.offline.files.delimited import find_delimited
from comity.offline.files.grid import SAMPLE_ROWS, Layout, in_table_order, named_columns, twin_of
from comity.offline.files.json_rows import json_records
from comity.offline.files.mail import read_mail
from comity.offline.files.records import Record, as_text, prose_length, well_formed
from comity.offline.files.source import Input, Source, open_source, read_text

_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?:['’]\w+)?[.,!?:]*(?!\S)")
_PROSE_WORDS = 3
"""A column holds prose if its cells have this many words on average."""


class Table:
    """A file's records. They are read from the file each time, and never held in memory.

    Opening reads it through once, so that a fatal fault shows before any work is done and the
    columns and the length are known.
    """

    def __init__(
        self,
        source: Source,
        records: Callable[[], Iterator[Record]],
        layout: Layout | None,
        role: Role,
        column: str | None,
    ) -> None:
        self.source = source
        self.name = source.name
        self._records = records
        self._layout = layout
        self._role = role
        self._length = 0
        self._sample: list[dict[str, str]] = []
        columns = dict.fromkeys(named_columns(layout) if layout else ())
        self._kinds: set[tuple[str, type]] = set()
        self._prose: Counter[str] = Counter()
        unreadable = None
        for record in records():
            self._length += 1
            columns.update(dict.fromkeys(record.cells))
            self._kinds.update((name, type(value)) for name, value in record.cells.items())
            if record.problem:
                unreadable = unreadable or record
            elif len(self._sample) < SAMPLE_ROWS:
                cells = record.cells.items()
                self._prose.update({name: prose_length(value) for name, value in cells})
                self._sample.append({k: v[:500] for k, v in cells if isinstance(v, str)})
        self.columns = in_table_order(columns, layout) if layout else list(columns)
        if unreadable and not self._sample:
            raise source.error(unreadable.place, unreadable.problem)
        if not self._length:
            source.note("it holds no rows")
        self.column = self._main_column(role, column)

    def __iter__(self) -> Iterator[Record]:
        return self._records()

    def __len__(self) -> int:
        return self._length

    def find(self, role: Role, column: str | None = None) -> str | None:
        """The column that the user named, or else the one with a name of `role`, if any."""
        if column is not None:
            exact = [column] if column in self.columns else []
            found = exact or role.named(column).best(self.columns)
            if not found:
                raise role.undecided(self.name, f"it has no column {column!r}", self.columns)
        else:
            # GitHub's `comments` is a count, and the `user` of a deleted account is null.
            kinds = (str,) if role is self._role else (str, bool, int, float)
            found = role.best(
                name
                for name in self.columns
                if role.rank(name) == 2 or any((name, kind) in self._kinds for kind in kinds)
            )
            if any("." not in name for name in found):
                found = [name for name in found if "." not in name]
            found += [twin for twin in map(twin_of, found) if twin in self.columns]
        if self._layout is None:
            # JSON rows may spell one key in several ways, and `text` finds each of them.
            found = found[:1] if len(set(map(fold_name, found))) == 1 else found
        if len(found) > 1:
            raise role.undecided(self.name, f"more than one column could be the {role.name}", found)
        return found[0] if found else None

    def problem(self, record: Record, column: str | None = None) -> str:
        """Why a record's cell cannot be read as text, or "". The default column is the main one."""
        column = column or self.column
        if record.problem:
            return record.problem
        if column == self.column and column in record.cut_off:
            return f"it ends before its {column!r}; put quotes around a text of several lines"
        key = _key_of(record, column)
        if key is None:
            # A table's unnamed cells are left out when they are empty.
            missing = self._layout is None and column == self.column
            return f"it has no text under {column!r}" if missing else ""
        cell = record.cells[key]
        if isinstance(cell, str) and len(cell) > limits.MAX_TEXT_CHARACTERS:
            return f"its {column!r} is {limits.over(limits.MAX_TEXT_CHARACTERS)}"
        if isinstance(cell, dict | list):
            return f"its {column!r} is a list or an object, not text"
        return ""

    def text(self, record: Record, column: str | None = None) -> str:
        """A record's cell as text; "" for null. A `problem` is raised, naming the row."""
        if problem := self.problem(record, column):
            raise self.source.error(record.place, problem)
        key = _key_of(record, column or self.column)
        return "" if key is None else well_formed(as_text(record.cells[key]))

    def _main_column(self, role: Role, column: str | None) -> str:
        if not self.columns:
            self.columns.append(column or role.usual[0])
        found = self.find(role, column)
        wordiest = max(self._prose, key=self._prose.__getitem__, default="")
        if (
            role is TEXT
            and not column
            and self._prose[wordiest]
            and (wordiest, list) in self._kinds
        ):
            if not found:
                raise self.source.unknown_layout()
            self.source.note(
                f"most of its text is in the lists under {wordiest!r}, and was not read"
            )
        if found:
            return found
        headerless = self._layout is None or not self._layout.names
        if headerless and len(self.columns) == 1:
            return self.columns[0]
        if len(self.columns) == 1:
            raise BadInput(
                f"{self.name}: its first row could be a column's name or a {role.name}; "
                f"give {role.option or '--column'} {listed(self.columns)} or --no-header"
            )
        prose = [name for name in self.columns if role is TEXT and self._holds_prose(name)]
        if len(prose) != 1:
            trouble = f"no column has a usual name for the {role.name}"
            raise role.undecided(self.name, trouble, prose or self.columns)
        self.source.note(f"the column {prose[0]!r} was read, as the only one that holds prose")
        return prose[0]

    def _holds_prose(self, column: str) -> bool:
        words = [len(_WORD.findall(cells[column])) for cells in self._sample if cells.get(column)]
        return bool(words) and sum(words) >= _PROSE_WORDS * len(words)


@contextmanager
def open_table(
    path: Input,
    column: str | None = None,
    *,
    role: Role = TEXT,
    sheet: str | None = None,
    header: bool | None = None,
) -> Iterator[Table]:
    """Open a file whose main column is `column`, or else the one that suits `role`.

    `header` says whether a CSV file or a sheet has a header; by default that is detected.
    """
    wanted = role.named(column)
    with open_source(path) as source:
        layout: Layout | None = None
        records: Callable[[], Iterator[Record]]
        if sheet is not None and source.format != "xlsx":
            raise BadInput(f"{source.name} is not a workbook, so it has no sheet {sheet!r}")
        if source.format == "xlsx":
            # Imported here because openpyxl takes longer to load than the rest together.
            from comity.offline.files.workbook import Sheet

            chosen = Sheet(source, sheet, wanted, header)
            layout, records = chosen.layout, chosen.records
        elif source.format == "json":
            records = partial(json_records, source, wanted)
        elif source.format == "mbox":
            records = partial(_mail_records, source)
        elif source.format == "document":
            records = partial(iter, [Record("line 1", {role.usual[0]: read_text(source)})])
        else:
            records = partial(_line_records, source, role)
            if source.format == "csv" or not source.format_is_stated:
                table = find_delimited(source, wanted, header)
                has_header = table.layout.rank and (column or table.fit > 0.75)
                if source.format == "csv" or has_header:
                    layout, records = table.layout, table.records
        if header is None and layout and not layout.names and next(records(), None):
            source.note("no header was found, so the first row was read as data")
        yield Table(source, records, layout, role, column)


def read_texts(path: Input, column: str | None = None) -> Iterator[str]:
    """The text column of any supported file. A row that cannot be read is an error."""
    with open_table(path, column) as table:
        yield from map(table.text, table)


def _key_of(record: Record, column: str) -> str | None:
    if column in record.cells:
        return column
    return next((key for key in record.cells if fold_name(key) == fold_name(column)), None)


def _line_records(source: Source, role: Role) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), start=1):
        if line.strip():
            yield Record(f"line {number}", {role.usual[0]: line.rstrip("\r\n")})


def _mail_records(source: Source) -> Iterator[Record]:
    for number, mail in enumerate(read_mail(source), start=1):
        yield Record(f"message {number}", asdict(mail))
