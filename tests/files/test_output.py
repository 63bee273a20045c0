import csv
import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.offline.files import CsvWriter, open_output, original_cell, printable, safe_cell


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n@a", "＝1"]
)
def test_no_cell_starts_a_formula(text):
    assert safe_cell(text) == f"'{text}"
    assert original_cell(safe_cell(text)) == text


@pytest.mark.parametrize("value", ["-12.5", -3, "a=b", "'tis", ""])
def test_numbers_and_plain_text_are_left_alone(value):
    assert original_cell(safe_cell(value)) == safe_cell(value) == str(value)


@given(st.lists(st.text('a=+@-",;\t\r\n '), min_size=2, max_size=2, unique=True))
def test_headers_and_cells_are_guarded_and_come_back_whole(texts):
    stream = io.StringIO(newline="")
    CsvWriter(stream, texts).write({text: text for text in texts})
    stream.seek(0)
    for row in csv.reader(stream):
        assert not any(cell.lstrip().startswith(tuple("=+@-")) for cell in row)
        assert list(map(original_cell, row)) == texts


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\x9b\u202e\r\né😀") == "a\\x1b[2J\\x9b\\u202e é😀"


def test_a_failure_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("good")
    with pytest.raises(KeyboardInterrupt), open_output(path) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "good"


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with open_output(link) as stream:
        stream.write("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, 1)


@pytest.mark.parametrize("make_link", [os.symlink, os.link])
def test_the_input_is_never_the_output_under_any_name(tmp_path, make_link):
    source = tmp_path / "in.csv"
    source.write_text("precious")
    make_link(source, tmp_path / "alias.csv")
    with pytest.raises(BadInput, match="is also the input"):
        open_output(tmp_path / "alias.csv", [source]).__enter__()
    assert source.read_text() == "precious"


def test_an_impossible_output_is_refused_at_once(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "out.csv"):
        with pytest.raises(BadInput, match="cannot write"):
            open_output(path).__enter__()


def test_a_csv_file_starts_with_the_mark_that_excel_needs(tmp_path):
    with open_output(tmp_path / "out.csv") as stream:
        CsvWriter(stream, ["Zoë"])
    assert (tmp_path / "out.csv").read_bytes() == "Zoë\r\n".encode("utf-8-sig")


@pytest.mark.parametrize(
    ("mode", "private", "shared"),
    [(0o644, False, True), (0o640, False, False), (0o644, True, False)],
)
def test_an_output_is_as_private_as_its_input(tmp_path, mode, private, shared):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.touch()
    usual = source.stat().st_mode & 0o777
    source.chmod(mode)
    with open_output(output, [source], private=private):
        pass
    assert output.stat().st_mode & 0o777 == (usual if shared else 0o600)
