"""Oversized input, under limits that are lowered to keep the files small."""

import gzip
import json
from email.message import EmailMessage

import pytest

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.threads.sources.reading import read_threads
from tests.files.reading import outcomes, save
from tests.files.test_workbook import rewrite, workbook

LIMITS = {
    "MAX_TEXT_CHARACTERS": 1_000,
    "MAX_LINE_CHARACTERS": 100_000,
    "MAX_JSON_CHARACTERS": 200_000,
    "MAX_MAIL_BYTES": 50_000,
    "MAX_WORKBOOK_BYTES": 500_000,
    "MAX_GUNZIPPED_BYTES": 600_000,
}
LONG = "x" * 400_000
LINES = "some, words\n" * 30_000


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    for name, limit in LIMITS.items():
        monkeypatch.setattr(limits, name, limit)


OVERSIZED = {
    "line.txt": (f"short\n{LONG}\n", "line 2: it is over the limit of 100,000 characters"),
    "row.csv": (f'id,text\n1,"{LINES}"\n', "line 2: its row is over the limit of 100,000"),
    "wide.csv": ("id,text\n1,a\n2" + "," * 20_000, "line 3: .* 16,384 columns"),
    "value.jsonl": (f'{{"text": "a"}}\n{{"text": "{LONG}"}}\n', "line 2: .* 200,000 characters"),
    "page.md": (LINES, "over the limit of 100,000 characters"),
    "mail.eml": (f"Subject: a\n\n{LINES}", "message 1: .* 50,000 bytes"),
    "line.eml": (f"Subject: a\n\n{LONG}", "line 3: .* 100,000 characters"),
    "rows.csv.gz": (gzip.compress(LINES.encode() * 2), "unpacks to over the limit of 600,000"),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_an_oversized_file_is_refused_with_the_limit(tmp_path, name):
    content, cause = OVERSIZED[name]
    with pytest.raises(BadInput, match=cause):
        outcomes(save(tmp_path, content, name))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"HERE", b"x" * 300_000, "has a cell over the limit of 100,000"),
        (b"HERE", b"x" * 600_000, "unpacks to over the limit of 500,000"),
        (b'<row r="2"', b'<row r="2000000000"', "damaged"),
    ],
    ids=["cell", "archive", "row number"],
)
def test_an_oversized_workbook_is_refused(tmp_path, old, new, cause):
    path = workbook(tmp_path, data=[["text"], ["HERE"]])
    rewrite(path, old, new)
    with pytest.raises(BadInput, match=cause):
        outcomes(path)


def test_a_text_over_the_limit_costs_only_its_row(tmp_path):
    path = save(tmp_path, f'id,text\n1,a\n2,"{LINES[:12_000]}"\n3,b\n')
    assert outcomes(path) == ["a", ["line 3"], "b"]


def test_a_message_over_the_limit_is_named(tmp_path):
    path = save(tmp_path, json.dumps({"messages": ["a", LONG[:2_000]]}), "a.json")
    with pytest.raises(BadInput, match="message 2: its text is over the limit of 1,000"):
        read_threads([str(path)])


def test_a_long_array_on_one_line_is_within_the_limits(tmp_path):
    assert len(outcomes(save(tmp_path, json.dumps([LONG[:500]] * 1_000), "a.json"))) == 1_000


def test_attachments_do_not_count_and_the_text_after_them_is_read(tmp_path):
    message = EmailMessage()
    message.set_content("before")
    message.add_attachment(LONG.encode(), maintype="image", subtype="png", disposition="inline")
    message.add_attachment(LINES, filename="log.txt")
    message.add_attachment("after", disposition="inline", cte="base64")
    assert outcomes(save(tmp_path, message.as_bytes(), "a.eml")) == ["before\n\n\nafter"]
