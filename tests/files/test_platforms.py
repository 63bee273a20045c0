"""The rows of other platforms' exports. tests/threads/test_platforms.py has their threads."""

import io
import json
import tarfile
import zipfile

import pytest

from comity.errors import BadInput
from comity.offline.files import open_table
from tests.files.exports import (
    DISCOURSE_POSTS,
    EXPORTS,
    GITLAB_MERGE_REQUEST,
    PARTIAL_EXPORTS,
    UNKNOWN_LAYOUTS,
    discourse_post,
    discourse_topic,
)
from tests.files.reading import json_texts, save, texts_of


@pytest.mark.parametrize("export", EXPORTS)
def test_each_post_is_a_row_with_its_thread_and_whether_a_bot_wrote_it(tmp_path, caplog, export):
    with open_table(save(tmp_path, "".join(EXPORTS[export]), "export")) as table:
        rows = {table.text(row).removeprefix("Retry\n\n"): row.fields for row in table}
    bots = {"opening": False, "review": False, "build failed": True, "reply": False}
    assert {text: row["bot"] for text, row in rows.items()} == bots
    assert rows["review"]["login"] == "bo"
    (parent,) = {row["parent"] for row in rows.values()}
    assert parent.endswith("7") and not caplog.text


@pytest.mark.parametrize("export", PARTIAL_EXPORTS)
def test_part_of_a_thread_is_read_with_a_note(tmp_path, caplog, export):
    assert texts_of(tmp_path, PARTIAL_EXPORTS[export], "a.json")
    assert "holds only part of the thread" in caplog.text


def test_a_named_column_is_read_as_it_was_exported(tmp_path):
    assert json_texts(tmp_path, GITLAB_MERGE_REQUEST, column="title") == ["Retry"]
    assert json_texts(tmp_path, DISCOURSE_POSTS[0], column="cooked") == ["<p>opening</p>"]


def test_a_large_topic_reads_as_a_small_one(tmp_path, caplog):
    topic = discourse_topic([post | {"padding": "x" * 600_000} for post in DISCOURSE_POSTS])
    assert json_texts(tmp_path, topic) == ["opening", "review", "build failed", "reply"]
    assert not caplog.text


def test_what_a_post_quotes_is_not_its_author_s_prose(tmp_path):
    cooked = (
        '<aside class="quote"><div class="title">bo:</div><blockquote><p>rude</p></blockquote>'
        '</aside><aside class="onebox">a preview</aside><p>See <code>x_1</code> &amp; <b>y</b></p>'
    )
    raw = '[quote="bo, post:1"]\nrude\n[/quote]\nCalm'
    posts = [discourse_post(1, "ana", "", cooked=cooked), discourse_post(2, "ana", "", raw=raw)]
    assert json_texts(tmp_path, posts) == [
        "> rude\n\nSee `x_1` & y",
        "<blockquote>\nrude\n</blockquote>\nCalm",
    ]


@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
def test_an_unknown_layout_is_refused_as_such(tmp_path, layout):
    with pytest.raises(BadInput, match="unknown layout"):
        json_texts(tmp_path, UNKNOWN_LAYOUTS[layout])


def test_an_unknown_layout_can_be_read_by_naming_its_column(tmp_path):
    (text,) = json_texts(tmp_path, UNKNOWN_LAYOUTS["Jira's search"], column="fields.summary")
    assert text.startswith("some words")


def test_lists_of_prose_that_were_not_read_are_named(tmp_path, caplog):
    content = json.dumps({"description": "A topic", **UNKNOWN_LAYOUTS["a forum"]})
    assert texts_of(tmp_path, content, "a.json") == ["A topic"]
    assert "lists under 'entries'" in caplog.text


def test_an_archive_of_files_is_an_unknown_layout(tmp_path):
    with zipfile.ZipFile(tmp_path / "chat.zip", "w") as archive:
        archive.writestr("general/2026-01-01.json", "[]")
    with tarfile.open(tmp_path / "project.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("VERSION"), io.BytesIO())
    for name in ("chat.zip", "project.tar.gz"):
        with pytest.raises(BadInput, match=r"unknown layout.*archive"), open_table(tmp_path / name):
            pass
