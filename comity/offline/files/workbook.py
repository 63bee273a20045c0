"""XLSX workbooks, read in flat memory.

openpyxl reads the workbook's structure and styles. Cells are read here, because even its
read-only mode holds every text of the workbook in memory, and because it gives nothing for a
comment such as "=> fix this" that was stored as a formula.
"""

import re
import warnings
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import BadZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring

from comity.errors import BadInput
from comity.offline.files.columns import Role, fold_name, listed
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

_NS = f"{{{SHEET_MAIN_NS}}}"
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_DAMAGE = (
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    ParseError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)


class Sheet:
    """The sheet of a workbook that holds the table."""

    def __init__(
        self, source: Source, texts: IO[bytes], name: str | None, role: Role, header: bool | None
    ) -> None:
        self._source = source
        self._texts = texts
        self._text_ends = array("Q", [0])
        self._date_styles: set[int] = set()
        with self._naming_damage():
            parts, hidden = self._read_structure()
        if name is not None:
            chosen = [sheet for sheet in parts if fold_name(sheet) == fold_name(name)]
            if not chosen:
                raise BadInput(f"{source.name} has no sheet {name!r}, only {listed(parts)}")
            chosen = [name] if name in parts else chosen
        else:
            chosen = [sheet for sheet in parts if sheet not in hidden]
        samples = {sheet: list(islice(self._lines(parts[sheet]), SAMPLE_ROWS)) for sheet in chosen}
        layouts = {
            sheet: find_layout(sample, role, header) for sheet, sample in samples.items() if sample
        }
        self._part, self.layout = "", Layout(0, [], 0)
        if layouts:
            name = self._choose(layouts, samples)
            self._part, self.layout = parts[name], layouts[name]

    def records(self) -> Iterator[Record]:
        lines = self._lines(self._part) if self._part else iter(())
        return to_records(self._source, lines, self.layout, unit="row", ragged=True)

    def _choose(self, layouts: dict[str, Layout], samples: dict[str, list[Line]]) -> str:
        def merit(sheet: str) -> tuple[bool, int]:
            return len(samples[sheet]) > layouts[sheet].start, layouts[sheet].rank

        top = max(map(merit, layouts))
        best = [sheet for sheet in layouts if merit(sheet) == top]
        if len(best) > 1:
            raise BadInput(
                f"{self._source.name}: the table could be on any of the sheets {listed(best)}; "
                "choose with --sheet, or save that sheet on its own"
            )
        if len(layouts) > 1:
            others = listed(sheet for sheet in layouts if sheet != best[0])
            self._source.note(f"the sheet {best[0]!r} was read, and not {others}")
        return best[0]

    def _read_structure(self) -> tuple[dict[str, str], set[str]]:
        """Each sheet's part of the archive, and the names of the hidden sheets."""
        reader = ExcelReader(self._source.binary(), read_only=True, keep_links=False)
        self._archive = reader.archive
        with warnings.catch_warnings(action="ignore"):
            reader.read_manifest()
            reader.read_workbook()
            if ARC_STYLE in reader.valid_files:
                styles = Stylesheet.from_tree(fromstring(reader.archive.read(ARC_STYLE)))
                self._date_styles = styles.date_formats
            sheets = [
                (sheet, link.target)
                for sheet, link in reader.parser.find_sheets()
                if link.Type.endswith("/worksheet")
            ]
        if not sheets:
            raise LookupError("it has no sheet in the usual XLSX format")
        self._epoch = reader.wb.epoch
        if shared := reader.package.find(SHARED_STRINGS):
            for item in self._elements(shared.PartName[1:], "sst", "si"):
                self._texts.write(_text_of(item).encode(errors="surrogatepass"))
                self._text_ends.append(self._texts.tell())
        hidden = {sheet.name for sheet, _ in sheets if sheet.state not in ("visible", None)}
        return {sheet.name: part for sheet, part in sheets}, hidden

    def _lines(self, part: str) -> Iterator[Line]:
        with self._naming_damage():
            yield from without_empty(self._rows(part))

    def _rows(self, part: str) -> Iterator[tuple[int, list[str]]]:
        number = 0
        for row in self._elements(part, "sheetData", "row"):
            previous, number = number, int(row.get("r", number + 1))
            if number > previous + 1:
                yield number - 1, []
            cells: list[str] = []
            for cell in row.iterfind(f"{_NS}c"):
                if address := cell.get("r"):
                    cells += [""] * (coordinate_to_tuple(address)[1] - 1 - len(cells))
                cells.append(self._value(cell))
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells

    def _value(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext(f"{_NS}v") or ""
        formula, inline = cell.findtext(f"{_NS}f"), cell.find(f"{_NS}is")
        if inline is not None:
            return _text_of(inline)
        if formula and (value == "#NAME?" or (not value and kind != "str")):
            return f"={formula}"
        if not value:
            return ""
        if kind == "s":
            start, end = self._text_ends[int(value) : int(value) + 2]
            self._texts.seek(start)
            return self._texts.read(end - start).decode(errors="surrogatepass")
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        if kind == "n":
            return self._number(value, int(cell.get("s") or 0))
        return _unescape(value)

    def _number(self, value: str, style: int) -> str:
        if style in self._date_styles and 0 <= float(value) < 2_958_466:  # To the year 9999.
            moment = from_excel(float(value), self._epoch)
            if isinstance(moment, datetime) and moment.time() == time():
                moment = moment.date()
            return str(moment.isoformat())
        return value if value.isdigit() else repr(float(value)).removesuffix(".0")

    def _elements(self, part: str, parent_tag: str, tag: str) -> Iterator[Element]:
        """The children of one element, each forgotten once it has been used."""
        parent = None
        with self._archive.open(part) as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start" and element.tag == _NS + parent_tag:
                    parent = element
                elif event == "end" and element.tag == _NS + tag and parent is not None:
                    yield element
                    parent.clear()

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise BadInput(
                f"{self._source.name} is damaged, or is a zip archive that is not an XLSX "
                "workbook; open it and save it again as XLSX or CSV"
            ) from error


@contextmanager
def open_sheet(
    source: Source, name: str | None, role: Role, header: bool | None
) -> Iterator[Sheet]:
    """The named sheet, or else the one visible sheet that has a column for `role`."""
    with TemporaryFile() as texts:
        yield Sheet(source, texts, name, role, header)


def _text_of(item: Element) -> str:
    runs = [*item.iterfind(f"{_NS}t"), *item.iterfind(f"{_NS}r/{_NS}t")]
    return _unescape("".join(run.text or "" for run in runs))


def _unescape(text: str) -> str:
    if "_x" not in text:
        return text
    text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    # Some writers escape an emoji as its two UTF-16 halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
