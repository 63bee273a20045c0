import zipfile
from datetime import date

import openpyxl
import pytest

from comity.errors import BadInput
from comity.offline.files import open_table, read_logins
from tests.files.reading import TEXTS, outcomes

TABLE = [["id", "Text "], *enumerate(TEXTS)]


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new))


def test_an_offset_table_under_a_title_is_found(tmp_path):
    rows = [[], ["Comments"], [], *([None, *row] for row in TABLE), [], [None, " "]]
    assert outcomes(workbook(tmp_path, data=rows)) == TEXTS


def test_the_sheet_with_the_table_is_found(tmp_path, caplog):
    path = workbook(tmp_path, notes=[["Read me"], ["Made today"]], hidden=TABLE, data=TABLE, e=[])
    assert outcomes(path) == TEXTS
    assert "'data' was read, and not 'notes'" in caplog.text


def test_two_sheets_with_tables_are_left_to_the_user(tmp_path):
    path = workbook(tmp_path, March=TABLE, April=[["text"], ["spring"]])
    with pytest.raises(BadInput, match="sheets 'March', 'April'"):
        outcomes(path)
    assert outcomes(path, sheet="april") == ["spring"]
    with pytest.raises(BadInput, match="no sheet 'May'"):
        outcomes(path, sheet="May")


def test_cells_read_as_a_csv_file_would_hold_them(tmp_path):
    rows = [["text", "n", "x", "ok", "day"], [404, 2.0, 0.1, True, date(2024, 3, 1), None, "stray"]]
    with open_table(workbook(tmp_path, data=rows)) as table:
        (row,) = table
    assert list(row.fields.values()) == ["404", "2", "0.1", "TRUE", "2024-03-01", "stray"]


def test_a_formula_gives_its_result_and_a_comment_stored_as_one_gives_itself(tmp_path):
    path = workbook(tmp_path, data=[["text"], ["=A9"], [], ["plain"], ["=> fix"], ["=B9"]])
    rewrite(path, b'"A2"><f>A9</f><v />', b'"A2" t="str"><f>A9</f><v>result</v>')
    rewrite(path, b'"A6"><f>B9</f><v />', b'"A6" t="e"><f>B9</f><v>#NAME?</v>')
    assert outcomes(path) == ["result", "plain", "=> fix", "=B9"]


def test_a_wrong_stated_size_loses_no_row(tmp_path):
    path = workbook(tmp_path, data=TABLE)
    rewrite(path, b'ref="A1:B6"', b'ref="A1"')
    assert outcomes(path) == TEXTS


def test_excel_s_escapes_are_undone(tmp_path):
    path = workbook(tmp_path, data=[["text"], ["HERE"]])
    rewrite(path, b"HERE", b"a_x000D_\nb _x005F_x0041_ _xD83D__xDE00_")
    assert outcomes(path) == ["a\r\nb _x0041_ 😀"]


def test_a_damaged_sheet_is_refused_before_any_row_is_given(tmp_path):
    path = workbook(tmp_path, data=TABLE)
    rewrite(path, b"</sheetData>", b"")
    with pytest.raises(BadInput, match="damaged"):
        outcomes(path)


@pytest.mark.parametrize("above", [[], [["Username"]], [["Our team members"], [], ["Login"]]])
def test_a_sheet_of_logins_needs_no_header(tmp_path, above):
    assert read_logins(workbook(tmp_path, data=[*above, ["ann"], [1234]])) == ["ann", "1234"]


def test_a_published_workbook_reads_as_openpyxl_reads_it(public_data):
    path = public_data("gitter") / "gitter/Dataset/gitter_ethereum-labeled.xlsx"
    header, *rows = openpyxl.load_workbook(path).active.values
    expected = [row[header.index("message")] for row in rows]
    pairs = zip(outcomes(path), expected, strict=True)
    plain = [(ours, theirs) for ours, theirs in pairs if isinstance(theirs, str)]
    assert len(plain) > 4000
    assert all(ours == theirs for ours, theirs in plain if "_x00" not in theirs)
