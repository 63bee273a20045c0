import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.offline.files import open_source, open_table, read_text, read_texts
from comity.offline.files.delimited import split_rows
from tests.files.reading import TEXTS, outcomes, save, texts_of


def table(header=("id", "text", "author"), above=(), between=None, **dialect):
    stream = io.StringIO()
    writer = csv.writer(stream, **dialect)
    writer.writerows([*above, header])
    for number, text in enumerate(TEXTS):
        writer.writerow([text] if len(header) == 1 else [number, text, "ann"])
        if between is not None:
            writer.writerow(between)
    return stream.getvalue()


SAVED_AS = {
    "clean": table(),
    "byte-order mark": table().encode("utf-8-sig"),
    "UTF-16": table(delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": table().encode("utf-16-be"),
    "UTF-32": table().encode("utf-32"),
    "Windows-1252": table(delimiter=";").encode("cp1252"),
    "gzip": gzip.compress(table().encode()),
    "pipes": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "spaces after rows": table(("text",), quoting=csv.QUOTE_ALL, lineterminator=" \r\n"),
    "doubled returns": table(lineterminator="\r\r\n"),
    "header spelling": table((" ID", " Comment Body ", "Author ")),
    "title": table(above=[["Review comments, March"], []]),
    "padded title": table(above=[["Comments", "", ""]], delimiter=";"),
    "title that is a column's name": table(above=[["Text"]]),
    "details": table(above=[["# Exported: today"], ["Comments:", 5], ["Owner:", "ann"]]),
    "group names": table(above=[["Details", "", "People"]]),
    "separator hint": "sep=;\r\n" + table(delimiter=";"),
    "code fence": f"```csv\n{table()}```\n",
    "empty rows": table(between=["", " ", ""]),
    "repeated header": table(between=["id", "text", "author"]),
    "totals": table() + "Total,,5\r\n",
    "unnamed index": table(("", "text", "author")),
    "one column": table(("text",)),
    "one column under a title": table(("text",), above=[["My export"], []]),
    "unusual names": table(("Nr", "Kommentar", "Autor"), above=[["Bericht"]]),
    "no header": table().partition("\r\n")[2],
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert texts_of(tmp_path, SAVED_AS[form]) == TEXTS


@pytest.mark.parametrize("name", ["export.txt", "export", "EXPORT.TSV", "export.xlsx"])
def test_a_table_is_recognised_under_another_name(tmp_path, name):
    assert texts_of(tmp_path, SAVED_AS["UTF-16"], name) == TEXTS


@given(
    st.lists(st.lists(st.text('ab ",;\t\n\r\0é'), min_size=2, max_size=4), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows(rows)
    assert split(tmp_path_factory, stream.getvalue(), separator) == rows


def split(tmp_path_factory, text, separator):
    path = save(tmp_path_factory.getbasetemp(), text)
    with open_source(path, "utf-8", input_format="csv") as source:
        return [cells for _, cells in split_rows(source, separator)]


@given(st.text('ab ",\n\r'))
def test_no_letter_is_lost_however_broken_the_quotes(tmp_path_factory, text):
    read = "".join(cell for cells in split(tmp_path_factory, text, ",") for cell in cells)
    assert list(filter(str.isalpha, read)) == list(filter(str.isalpha, text))


def test_an_unclosed_quote_does_not_swallow_the_next_rows(tmp_path, caplog):
    content = 'id\ttext\n1\t"never closed\n2\tplain\n3\t"Great" idea\n4\t5" disk\n'
    assert texts_of(tmp_path, content) == ['"never closed', "plain", '"Great" idea', '5" disk']
    assert "line 2 has a quote" in caplog.text


def test_a_row_that_a_stray_quote_breaks_is_named_and_the_next_is_read(tmp_path):
    content = 'author,text\n"Bob" Smith,"two, long\nlines"\nann,next\n'
    assert outcomes(save(tmp_path, content)) == [["line 2"], ["line 3"], "next"]


def test_a_row_with_too_many_cells_is_a_problem_of_its_own(tmp_path):
    path = save(tmp_path, 'id,text\n1,"two\nlines"\n2,well, actually\n3,fine\n')
    assert outcomes(path) == ["two\nlines", ["line 4"], "fine"]
    with pytest.raises(BadInput, match=r"comments\.csv, line 4: it has 3 cells"):
        list(read_texts(path))


def test_a_row_that_ends_before_its_text_is_not_taken_for_an_empty_comment(tmp_path):
    path = save(tmp_path, "id,text\n1,a line break\nwithout quotes\n2,\n3\n")
    assert outcomes(path) == ["a line break", ["line 3"], "", ""]


@pytest.mark.parametrize(
    "lines",
    [
        ["thanks, merged", "no, sorry", "well, maybe"],
        ["nice, comment", "a; b", "text"],
    ],
)
def test_one_column_keeps_its_unquoted_separators(tmp_path, lines):
    assert texts_of(tmp_path, "\n".join(["text", *lines])) == lines


@pytest.mark.parametrize(
    "lines",
    [
        ["you are an idiot", "thanks", "fine by me"],
        ["Thanks, merged", "Sorry, this does not build", "Well, you are wrong"],
    ],
)
@pytest.mark.parametrize("name", ["comments.csv", "comments.txt"])
def test_the_first_comment_is_not_taken_for_a_header(tmp_path, lines, name):
    assert texts_of(tmp_path, "\n".join(lines), name) == lines


def test_a_cell_with_a_column_s_name_is_not_taken_for_the_header(tmp_path):
    content = "1,review,this is quite wrong\n2,comment,and so is this one\n"
    assert texts_of(tmp_path, content) == ["this is quite wrong", "and so is this one"]


def test_a_first_row_that_could_be_either_is_left_to_the_user(tmp_path):
    path = save(tmp_path, "Idiot\nthanks a lot\n")
    with pytest.raises(BadInput, match="first row could be"):
        outcomes(path)
    assert outcomes(path, header=False) == ["Idiot", "thanks a lot"]
    assert outcomes(path, column="idiot") == ["thanks a lot"]


@pytest.mark.parametrize("above", ["Report,2024\n", "Owner:,ann\nExported:,2024-03-01\n"])
def test_a_title_may_be_as_wide_as_the_table(tmp_path, above):
    assert texts_of(tmp_path, f"{above}id,text\n1,a\n2,b\n") == ["a", "b"]


def test_a_markdown_table_s_rule_is_no_row(tmp_path):
    assert texts_of(tmp_path, "|id|text|\n|---|:---|\n|1|---|\n", "a.txt") == ["---"]


def test_a_comment_that_opens_with_json_is_a_comment(tmp_path):
    lines = ['{"ok": false} is all I get', "second"]
    assert texts_of(tmp_path, "\n".join(lines), "a.txt") == lines


def test_a_space_after_each_separator_is_not_part_of_the_text(tmp_path):
    content = 'id, text\n1, "a, b"\n2,     code\n'
    assert texts_of(tmp_path, content) == ["a, b", "    code"]


@pytest.mark.parametrize(
    ("content", "column", "named"),
    [
        ("body,message\na,b\n", None, "--column from 'body', 'message'"),
        ("text,text\na,b\n", None, r"'text', 'text \(2\)'"),
        ("id,ask,reply\n1,why is it so slow,because of the lock\n", None, "from 'ask', 'reply'$"),
        ("id,text\n1,a\n", "body", "no column 'body'.*'id', 'text'"),
    ],
)
def test_an_unclear_text_column_names_the_candidates(tmp_path, content, column, named):
    with pytest.raises(BadInput, match=named):
        texts_of(tmp_path, content, column=column)


def test_other_columns_are_kept_as_written(tmp_path):
    with open_table(save(tmp_path, ",id,text,id,\nx,007,NA,1e3,\n")) as read:
        assert read.columns == ["column 1", "id", "text", "id (2)"]
        assert [row.fields for row in read] == [
            {"column 1": "x", "id": "007", "text": "NA", "id (2)": "1e3"}
        ]


def test_a_cell_may_be_very_long(tmp_path):
    assert texts_of(tmp_path, f'id,text\n1,"{"x" * 300_000}"\n2,b\n') == ["x" * 300_000, "b"]


@given(
    st.lists(
        st.sampled_from(["à côté", "não é", "It’s £5 – ok…", "„Spaß“", "x[i] @@ {"]), min_size=1
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
)
def test_short_texts_are_read_in_every_documented_encoding(tmp_path_factory, lines, encoding):
    text = "\n".join(lines)
    assert read_text(save(tmp_path_factory.getbasetemp(), text, "a.txt", encoding)) == text


def test_the_encoding_is_judged_on_the_whole_file(tmp_path):
    content = ("text\n" + "plain\n" * 60_000 + "„Spaß“ in cafés\n").encode("cp1252")
    assert read_text(save(tmp_path, content)).endswith("„Spaß“ in cafés\n")


def test_a_stray_byte_does_not_garble_the_rest_of_a_utf8_file(tmp_path, caplog):
    content = "text\nnaïve 😀\n".encode() + "café\n".encode("cp1252")
    assert texts_of(tmp_path, content) == ["naïve 😀", "caf\ufffd"]
    assert "damaged characters" in caplog.text


def test_another_legacy_encoding_must_be_named(tmp_path):
    path = save(tmp_path, "text\nхорошая работа\n", encoding="cp1251")
    with pytest.raises(BadInput, match="save it as UTF-8"):
        outcomes(path)
    with open_source(path, "cp1251") as source:
        assert outcomes(source) == ["хорошая работа"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \(\.xls\)"),
        (bytes(range(256)) * 4, "binary file"),
        (b"PK\x03\x04 cut short", "damaged"),
        (gzip.compress(b"text\na\n")[:-6], "incomplete gzip"),
        ("text\na\n".encode("utf-16")[:-1], "cut short"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        texts_of(tmp_path, content)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(BadInput, match=f"cannot read {path}"):
            outcomes(path)


@pytest.mark.parametrize("content", ["", "\n\n", "id,text\n"])
def test_a_file_without_rows_says_so(tmp_path, caplog, content):
    assert texts_of(tmp_path, content) == []
    assert "holds no rows" in caplog.text


def test_plain_text_is_a_comment_a_line_and_markdown_is_one_comment(tmp_path):
    content = '[PATCH] "quoted", too\r\n\r\nNone\x0cstill\u2028here\r\ntext\r\n'
    lines = ['[PATCH] "quoted", too', "None\x0cstill\u2028here", "text"]
    assert texts_of(tmp_path, content, "a.txt") == lines
    assert texts_of(tmp_path, content, "a.md") == [content.replace("\r\n", "\n")]
