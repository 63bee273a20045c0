"""Any supported file as a table of records, with the column that was asked for."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.columns import TEXT, Role, fold_name, listed
from comity.offline.files.delimited import find_delimited
from comity.offline.files.grid import SAMPLE_ROWS, Layout
from comity.offline.files.json_rows import json_records
from comity.offline.files.mail import read_mail
from comity.offline.files.platforms.posts import PRIVATE
from comity.offline.files.records import Record, as_text, is_confidential, prose_length, well_formed
from comity.offline.files.source import Input, Source, open_source, read_text

Records = Callable[[], Iterator[Record]]
_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?:['’]\w+)?[.,!?:]*(?!\S)")
_PROSE_WORDS = 3
"""A column holds prose if its cells have this many words on average."""


class Table:
    """A file's records. They are read from the file each time, and never held in memory.

    Opening reads it through once, so that a fatal fault shows before any work is done and the
    columns and the length are known. `layout` is None for a file without a grid, such as JSON.
    """

    def __init__(
        self,
        source: Source,
        records: Records,
        layout: Layout | None,
        role: Role,
        column: str | None,
    ) -> None:
        self.source, self.name = source, source.name
        self._records, self._layout, self._role = records, layout, role
        self._length = 0
        self._sample: list[dict[str, str]] = []
        self._kinds: dict[tuple[str, type], None] = {}
        self._prose: Counter[str] = Counter()
        self._has_rivals = layout is not None
        unreadable = None
        for record in self:
            self._length += 1
            cells = record.cells.items()
            self._kinds |= {(name, type(value)): None for name, value in cells}
            self._has_rivals = self._has_rivals or len(_keys_for(role, record)) > 1
            if record.problem:
                unreadable = unreadable or record
            elif len(self._sample) < SAMPLE_ROWS:
                self._prose.update({name: prose_length(value) for name, value in cells})
                self._sample.append({k: v[:500] for k, v in cells if isinstance(v, str)})
        if unreadable and not self._sample:
            raise source.error(unreadable.place, unreadable.problem)
        if not self._length:
            source.note("it holds no rows")
        filled = dict.fromkeys(name for name, _ in self._kinds)
        header = zip(layout.columns, layout.names, strict=True) if layout else ()
        named = {name: None for name, cell in header if cell.strip() or name in filled}
        self.columns = list(named | filled) or [column or role.usual[0]]
        in_doubt = layout and layout.doubtful and column is None
        self.column = (None if in_doubt else self.find(role, column)) or self._prose_column()
        if role is TEXT and not column and (unread := self._unread_lists()):
            source.note(f"most of its text is in the lists under {unread!r}, and was not read")

    def __iter__(self) -> Iterator[Record]:
        self.source.left_out.clear()
        for record in self._records():
            if self._role is TEXT and not self.source.private and is_confidential(record.cells):
                self.source.left_out[PRIVATE] += 1
            else:
                yield record

    def __len__(self) -> int:
        return self._length

    def find(self, role: Role, column: str | None = None) -> str | None:
        """The column that the user named, or else the one with a name of `role`, if any."""
        if column is not None:
            found = [column] if column in self.columns else role.named(column).best(self.columns)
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
            found = [name for name in found if "." not in name] or found
            found += [twin for name in found if (twin := f"{name} (2)") in self.columns]
        # JSON rows may each have their own spelling or name for a key, and `text` finds them all.
        is_one_key = not self._layout and len(set(map(fold_name, found))) == 1
        if len(found) > 1 and not is_one_key and (self._has_rivals or role is not self._role):
            raise role.undecided(self.name, f"more than one column could be the {role.name}", found)
        return found[0] if found else None

    def problem(self, record: Record, column: str | None = None) -> str:
        """Why a record's cell cannot be read as text, or "". The default column is the main one."""
        column = column or self.column
        if record.problem:
            return record.problem
        if column == self.column and column in record.cut_off:
            return f"it ends before its {column!r}; put quotes around a text of several lines"
        if (key := self._key(record, column)) is None:
            # A grid's unnamed cells are left out when they are empty.
            missing = self._layout is None and column == self.column
            return f"it has no text under {column!r}" if missing else ""
        cell = record.cells[key]
        if isinstance(cell, str) and len(cell) > limits.MAX_TEXT_CHARACTERS:
            return f"its {key!r} is {limits.over(limits.MAX_TEXT_CHARACTERS)}"
        if isinstance(cell, dict | list):
            return f"its {key!r} is a list or an object, not text"
        return ""

    def text(self, record: Record, column: str | None = None) -> str:
        """A record's cell as text; "" for null. A `problem` is raised, naming the row."""
        if problem := self.problem(record, column):
            raise self.source.error(record.place, problem)
        key = self._key(record, column or self.column)
        return "" if key is None else well_formed(as_text(record.cells[key]))

    def _key(self, record: Record, column: str) -> str | None:
        if column in record.cells:
            return column
        keys = [key for key in record.cells if fold_name(key) == fold_name(column)]
        if not (keys or self._layout) and column == self.column and self._role.rank(column):
            keys = _keys_for(self._role, record)
        return keys[0] if keys else None

    def _unread_lists(self) -> str:
        wordiest, length = (self._prose.most_common(1) or [("", 0)])[0]
        return wordiest if length and (wordiest, list) in self._kinds else ""

    def _prose_column(self) -> str:
        """The main column when none has a usual name."""
        role, layout = self._role, self._layout
        if role is TEXT and self._unread_lists():
            raise self.source.unknown_layout()
        prose = [name for name in self.columns if role is TEXT and self._holds_prose(name)]
        found = self.columns if len(self.columns) == 1 else prose
        if len(found) != 1:
            trouble = f"no column has a usual name for the {role.name}"
            raise role.undecided(self.name, trouble, prose or self.columns)
        if layout and layout.doubtful:
            raise BadInput(
                f"{self.name}: its first row could be a {role.name} and not a header; "
                f"give --no-header, or {role.option or '--column'} {listed(found)} if it is one"
            )
        if len(self.columns) > 1:
            self.source.note(f"the column {found[0]!r} was read, as the only one that holds prose")
        return found[0]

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
        records: Records = partial(_plain_records, source, role)
        if source.format == "xlsx":
            # Imported here because openpyxl takes longer to load than the rest together.
            from comity.offline.files.workbook import Sheet

            chosen = Sheet(source, sheet, wanted, header)
            layout, records = chosen.layout, chosen.records
        elif sheet is not None:
            raise BadInput(f"{source.name} is not a workbook, so it has no sheet {sheet!r}")
        elif source.format == "json":
            # A row without the named column is still found if it has another usual one.
            wanted = replace(wanted, rare=role.usual) if column and role.rank(column) else wanted
            records = partial(json_records, source, wanted)
        elif source.format == "csv" or (source.format == "text" and not source.stated_format):
            grid = find_delimited(source, wanted, header)
            if source.format == "csv" or (grid.layout.rank and (column or grid.fit > 0.75)):
                layout, records = grid.layout, grid.records
        if header is None and layout and not layout.names and next(records(), None):
            source.note("no header was found, so the first row was read as data")
        table = Table(source, records, layout, role, column)
        if source.private_threads:
            # Notes may stand above the issue that shows them to be confidential, so count again.
            table = Table(source, records, layout, role, column)
        source.note_left_out()
        yield table


def read_texts(path: Input, column: str | None = None) -> Iterator[str]:
    """The text column of any supported file. A row that cannot be read is an error."""
    with open_table(path, column) as table:
        yield from map(table.text, table)


def _keys_for(role: Role, record: Record) -> list[str]:
    return role.best(key for key, cell in record.cells.items() if isinstance(cell, str))


def _plain_records(source: Source, role: Role) -> Iterator[Record]:
    """The mails of a mailbox, the whole of a document, or else a record for each line."""
    if source.format == "mbox":
        for number, mail in enumerate(read_mail(source), start=1):
            yield Record(f"message {number}", asdict(mail))
    elif source.format == "document":
        yield Record("line 1", {role.usual[0]: read_text(source)})
    else:
        for number, line in enumerate(source.lines(), start=1):
            if line.strip():
                yield Record(f"line {number}", {role.usual[0]: line.rstrip("\r\n")})
