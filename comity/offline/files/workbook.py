"""XLSX workbooks: choosing the sheet, and reading its cells as a CSV file would hold them."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.utils.escape import unescape

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.columns import Role, fold_name, listed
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

_LAST_ROW = 1 << 20
# openpyxl has no error of its own for a damaged file. A SyntaxError comes from its XML parser.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, SyntaxError),
    *(AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)


class Sheet:
    """The named sheet, or else the one visible sheet that has a column for `role`."""

    def __init__(self, source: Source, name: str | None, role: Role, header: bool | None) -> None:
        self._source = source
        self._books: dict[bool, Workbook] = {}
        with self._reporting_damage():
            _check_archive(source)
            sheets = {sheet.title: sheet for sheet in self._book(computed=False).worksheets}
        if name is None:
            chosen = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
        elif name in sheets:
            chosen = [name]
        elif not (chosen := [title for title in sheets if fold_name(title) == fold_name(name)]):
            raise BadInput(f"{source.name} has no sheet {name!r}, only {listed(sheets)}")
        samples = {title: first_rows(self._lines(title)) for title in chosen}
        layouts = {t: find_layout(rows, role, header) for t, rows in samples.items() if rows}
        self._title = self._choose(layouts, samples) if layouts else ""
        self.sample = samples.get(self._title, [])
        self.layout = layouts.get(self._title, Layout(0, [], 0))

    def records(self) -> Iterator[Record]:
        lines = self._lines(self._title) if self._title else iter(())
        return to_records(self._source, lines, self.layout, unit="row", ragged=True)

    def _choose(self, layouts: dict[str, Layout], samples: dict[str, list[Line]]) -> str:
        merits = {t: (len(samples[t]) > layout.start, layout.rank) for t, layout in layouts.items()}
        best = [title for title, merit in merits.items() if merit == max(merits.values())]
        if len(best) > 1:
            raise BadInput(
                f"{self._source.name}: the table could be on any of the sheets {listed(best)}; "
                "choose with --sheet, or save that sheet on its own"
            )
        if others := listed(title for title in layouts if title != best[0]):
            self._source.note(f"the sheet {best[0]!r} was read, and not {others}")
        return best[0]

    def _lines(self, title: str) -> Iterator[Line]:
        with self._reporting_damage():
            yield from without_empty(self._text_rows(title))

    def _text_rows(self, title: str) -> Iterator[tuple[int, list[str]]]:
        """A formula gives its result. Without one it is a comment, such as "=> fix this"."""
        computed_rows, last_computed = self._rows(title, computed=True), 0
        for number, row in enumerate(self._rows(title, computed=False), start=1):
            if number > _LAST_ROW:
                raise ValueError("no sheet has so many rows")
            values = [getattr(cell.value, "text", cell.value) for cell in row]
            if any(cell.data_type == "f" for cell in row):
                results = next(islice(computed_rows, number - last_computed - 1, None))
                last_computed = number
                values = list(map(_result_or_formula, results, values))
            cells = list(map(_as_text, values))
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells

    def _rows(self, title: str, *, computed: bool) -> Iterator[Any]:
        sheet = self._book(computed=computed)[title]
        # Some programs state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        rows = sheet.iter_rows()
        while True:
            # openpyxl warns of every feature that it could not write back.
            with warnings.catch_warnings(action="ignore"):
                if (row := next(rows, None)) is None:
                    return
            yield row

    def _book(self, *, computed: bool) -> Workbook:
        """openpyxl gives either formulas or their results, so a workbook may be loaded twice."""
        if computed not in self._books:
            with warnings.catch_warnings(action="ignore"):
                self._books[computed] = load_workbook(
                    self._source.binary(), read_only=True, data_only=computed, keep_links=False
                )
            if not self._books[computed].worksheets:
                raise LookupError("it has no sheet in the usual XLSX format")
        return self._books[computed]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise BadInput(
                f"{self._source.name} is damaged; open it and save it again as XLSX or CSV"
            ) from error


def _check_archive(source: Source) -> None:
    """Refuse what is no workbook, or too large a one, before openpyxl loads any of it."""
    with ZipFile(source.binary()) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise BadInput(
                f"{source.name} has an unknown layout: it is a zip archive, and no XLSX workbook; "
                "unpack it, or save the comments as XLSX or CSV"
            )
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        # `zipfile` unpacks no more than a part's stated size.
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            over = limits.over(limits.MAX_WORKBOOK_BYTES, "bytes")
            raise BadInput(f"{source.name} unpacks to {over}; save it as CSV")
        for part in parts:
            with archive.open(part) as xml:
                text_bytes = 0
                for block in iter(partial(xml.read, 1 << 16), b""):
                    text_bytes = 0 if b"<" in block else text_bytes + len(block)
                    if text_bytes > limits.MAX_LINE_CHARACTERS:
                        over = limits.over(limits.MAX_LINE_CHARACTERS)
                        raise BadInput(f"{source.name} has a cell {over}")


def _result_or_formula(result: Any, formula: Any) -> Any:
    missing = result.value == "#NAME?" or (result.value is None and result.data_type != "str")
    return formula if missing else result.value


def _as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str() if "_x" in value:
            # Some writers escape an emoji as its two UTF-16 halves.
            return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case bool():
            return str(value).upper()
        case float():
            return repr(value).removesuffix(".0")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)
