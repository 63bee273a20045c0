"""XLSX workbooks: choosing the sheet, and reading its cells as a CSV file would hold them."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import cache, partial
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.columns import Role, fold_name, listed
from comity.offline.files.grid import Layout, find_layout, first_rows, to_records, used_rows
from comity.offline.files.records import Record
from comity.offline.files.source import Source

_LAST_ROW = 1 << 20
# openpyxl has no error of its own for a damaged file. A SyntaxError comes from its XML parser.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, SyntaxError),
    *(AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)
# It warns of every feature that it could not write back.
warnings.filterwarnings("ignore", module="openpyxl")


class Sheet:
    """The named sheet, or else the one visible sheet that has a column for `role`."""

    def __init__(self, source: Source, name: str | None, role: Role, header: bool | None) -> None:
        self._source = source
        with self._reporting_damage():
            _check_archive(source)
            load = partial(load_workbook, BytesIO(source.path.read_bytes()), read_only=True)
            # openpyxl gives either formulas or their results, so a workbook may be loaded twice.
            self._book = cache(lambda results: load(data_only=results, keep_links=False))
            sheets = {sheet.title: sheet for sheet in self._book(False).worksheets}
            if not sheets:
                raise LookupError("it has no sheet in the usual XLSX format")
        if name is None:
            chosen = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
        elif name in sheets:
            chosen = [name]
        elif not (chosen := [title for title in sheets if fold_name(title) == fold_name(name)]):
            raise BadInput(f"{source.name} has no sheet {name!r}, only {listed(sheets)}")
        samples = {title: first_rows(used_rows(self._text_rows(title))) for title in chosen}
        layouts = {t: find_layout(rows, role, header) for t, rows in samples.items() if rows}
        merits = {t: (len(samples[t]) > layout.start, layout.rank) for t, layout in layouts.items()}
        best = [title for title, merit in merits.items() if merit == max(merits.values())]
        if len(best) > 1:
            raise BadInput(
                f"{source.name}: the table could be on any of the sheets {listed(best)}; "
                "choose with --sheet, or save that sheet on its own"
            )
        self._title = best[0] if best else ""
        if others := listed(title for title in layouts if title != self._title):
            source.note(f"the sheet {self._title!r} was read, and not {others}")
        self.sample = samples.get(self._title, [])
        self.layout = layouts.get(self._title, Layout(0, [], 0))

    def records(self) -> Iterator[Record]:
        rows = self._text_rows(self._title) if self._title else ()
        return to_records(self._source, used_rows(rows), self.layout, unit="row")

    def _text_rows(self, title: str) -> Iterator[tuple[int, list[str]]]:
        """A formula gives its result. Without one it is a comment, such as "=> fix this"."""
        with self._reporting_damage():
            results, last = self._rows(title, results=True), 0
            for number, row in enumerate(self._rows(title, results=False), start=1):
                if number > _LAST_ROW:
                    raise ValueError("no sheet has so many rows")
                values = [getattr(cell.value, "text", cell.value) for cell in row]
                if any(cell.data_type == "f" for cell in row):
                    computed, last = next(islice(results, number - last - 1, None)), number
                    values = list(map(_result_or_formula, computed, values))
                while values and values[-1] in (None, ""):
                    values.pop()
                yield number, list(map(_as_text, values))

    def _rows(self, title: str, *, results: bool) -> Iterator[Any]:
        sheet = self._book(results)[title]
        # Some programs state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        yield from sheet.iter_rows()

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            advice = "open it and save it again as XLSX or CSV"
            raise BadInput(f"{self._source.name} is damaged; {advice}") from error


def _check_archive(source: Source) -> None:
    """Refuse what is no workbook, or too large a one, before openpyxl loads any of it."""
    with ZipFile(source.path) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise BadInput(
                f"{source.name} has an unknown layout: it is a zip archive, and no XLSX workbook; "
                "unpack it, or save the comments as XLSX or CSV"
            )
        # `zipfile` unpacks no more than a part's stated size.
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            over = limits.over(limits.MAX_WORKBOOK_BYTES, "bytes")
            raise BadInput(f"{source.name} unpacks to {over}; save it as CSV")
        for part in archive.infolist():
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
        case date() | time():
            return value.isoformat().removesuffix("T00:00:00")
    return str(value)
