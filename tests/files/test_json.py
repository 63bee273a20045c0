import json
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.offline.files import json_values, open_source, open_table, read_json_values
from tests.files.reading import TEXTS, json_texts, outcomes, save, texts_of

ROWS = [{"id": n, "user": {"login": "ann"}, "body": text} for n, text in enumerate(TEXTS)]
EXPORTS = {
    "array": [ROWS],
    "strings": [TEXTS],
    "pages": [ROWS[:2], [], ROWS[2:]],
    "slurped pages": [[ROWS[:2], ROWS[2:]]],
    "objects": ROWS,
    "search pages": [{"total_count": 5, "items": ROWS[:2]}, {"total_count": 5, "items": ROWS[2:]}],
    "a request": [{"texts": TEXTS, "detectors": ["tone"]}],
    "an envelope with a message": [{"message": "OK", "data": ROWS}],
    "any wrapper": [{"export": {"found": ROWS}}],
    "GraphQL": [{"data": {"issue": {"comments": {"edges": [{"node": row} for row in ROWS]}}}}],
    "an issue with its comments": [{"body": TEXTS[0], "comments": ROWS[1:3], "reviews": ROWS[3:]}],
    "commits": [[{"sha": "a", "commit": {"message": text}} for text in TEXTS]],
    "threads": [{"threads": [{"messages": [{"text": text} for text in TEXTS]}]}],
    "pandas": [{"text": dict(enumerate(TEXTS)), "id": dict(enumerate("abcde"))}],
    "pandas split": [{"columns": ["id", "text"], "data": [*map(list, enumerate(TEXTS))]}],
    "keyed by id": [{f"c{row['id']}": row for row in ROWS}],
    "columns": [{"text": TEXTS, "id": list("abcde")}],
    "keys in two cases": [[{"Text" if n % 2 else "text": text} for n, text in enumerate(TEXTS)]],
}


@pytest.mark.parametrize("shape", EXPORTS)
def test_the_comments_are_found_in_every_shape_of_export(tmp_path, shape):
    assert json_texts(tmp_path, *EXPORTS[shape]) == TEXTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_json_lines_are_read_in_any_usual_encoding(tmp_path, encoding, name):
    content = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
    assert texts_of(tmp_path, content.encode(encoding), name) == TEXTS


@pytest.mark.parametrize(
    "shape", ["search pages", "an envelope with a message", "any wrapper", "GraphQL", "pandas"]
)
def test_a_large_export_reads_as_a_small_one(tmp_path, shape):
    padding = " " * 600_000
    content = "".join(map(json.dumps, EXPORTS[shape]))
    for text in TEXTS:
        content = content.replace(json.dumps(text), json.dumps(text + padding))
    assert [text.rstrip() for text in texts_of(tmp_path, content, "a.json")] == TEXTS


def test_an_issue_s_count_of_comments_is_not_its_text(tmp_path):
    issues = [{"title": "Crash", "comments": 3, "body": None, "labels": [{"description": "A bug"}]}]
    assert json_texts(tmp_path, issues) == [""]
    assert json_texts(tmp_path, issues, column="Title") == ["Crash"]


def test_replies_name_the_row_that_held_them(tmp_path):
    content = json.dumps([{"number": 7, "body": "a", "comments": {"nodes": [{"body": "b"}]}}])
    with open_table(save(tmp_path, content, "a.json")) as table:
        rows = [row.fields for row in table]
    assert rows == [{"number": 7, "body": "a"}, {"body": "b", "parent": 7}]


def test_an_event_is_read_for_what_was_written_in_it(tmp_path):
    issue, comment = {"body": "the issue"}, {"body": "the comment"}
    webhook = {"action": "created", "sender": {}, "issue": issue, "comment": comment}
    assert json_texts(tmp_path, webhook) == ["the comment"]
    assert json_texts(tmp_path, webhook, column="issue.body") == ["the issue"]
    payloads = [{"issue": issue, "comment": comment}, {"issue": issue}, {"ref": "main"}]
    feed = [{"actor": {}, "payload": payload} for payload in payloads]
    assert json_texts(tmp_path, feed) == ["the comment", "the issue", ""]


def test_each_bad_line_costs_only_itself(tmp_path):
    lines = [
        '{"text": "first"}',
        '{"text": "cut sho',
        "[warning] a log line",
        '{"text": ["a list"], "id": 1}',
        '{"other": "no text"}',
        '{"text":' * 5000,
        '{"message": "API rate limit exceeded", "documentation_url": "https://example.org"}',
        '{"text": 404, "weight": NaN}',
        '{"text": "half an emoji \\ud83d"}',
    ]
    assert outcomes(save(tmp_path, "\n".join(lines), "a.jsonl")) == [
        "first",
        *([f"line {number}"] for number in range(2, 8)),
        "404",
        "half an emoji \ufffd",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"text": "a"},\n{"text": "b"}', "line 3.*ends too early"),
        ('[\n{"text": "a"}\n{"text": "b"}]', "line 3.*expecting ','"),
        ('{"message": "Not Found", "documentation_url": "x"}', "error message from GitHub"),
        ('{"data": null, "errors": [{"message": "No such repository"}]}', "error message"),
        ("[" * 5000, "nested too deeply"),
    ],
)
def test_a_failed_export_is_refused(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        texts_of(tmp_path, content, "a.json")


def test_raw_values_open_arrays_but_not_objects(tmp_path):
    path = save(tmp_path, '// pages\n[{"a": 1}],[[{"a": 2}]]\n{"items": [3]}', "a.json")
    assert list(read_json_values(path)) == [{"a": 1}, {"a": 2}, {"items": [3]}]


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=40),
    lambda inner: st.dictionaries(st.text(max_size=3), inner | st.lists(inner, max_size=2)),
    max_leaves=5,
)


@given(st.lists(_VALUES, max_size=4), st.integers(1, 50), st.sampled_from([None, 1]))
def test_values_survive_wherever_the_blocks_are_cut(tmp_path_factory, values, size, indent):
    text = json.dumps(values, indent=indent) * 2
    with (
        patch.object(json_values, "_BLOCK_CHARACTERS", size),
        open_source(save(tmp_path_factory.getbasetemp(), text, "a.json")) as source,
    ):
        items = list(json_values.json_items(source))
    assert [item.value for item in items] == values * 2


@pytest.mark.parametrize("wrapper", ["[%s]", '{"total": 1, "data": {"found": [%s]}, "end": []}'])
def test_a_large_document_on_one_line_is_not_held_in_memory(tmp_path, wrapper):
    path = save(tmp_path, wrapper % ",".join([json.dumps({"body": "x" * 100_000})] * 300), "a.json")
    tracemalloc.start()
    try:
        with open_table(path) as table:
            assert len(table) == sum(len(table.text(row)) == 100_000 for row in table) == 300
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_a_streamed_document_takes_nan_and_what_follows_it_and_names_a_broken_line(tmp_path):
    document = json.dumps([{"text": "a", "weight": float("nan")}] * 9, indent=1)
    with patch.object(json_values, "_BLOCK_CHARACTERS", 40):
        path = save(tmp_path, f')]}}\'\n{document}\n)]}}\'\n{{"text": "b"}}\noops\n', "a.json")
        assert outcomes(path) == [*"a" * 9, "b", ["line 42"]]
        with pytest.raises(BadInput, match="line 37: it is not valid JSON"):
            outcomes(save(tmp_path, document[:-3] + "]\n]", "a.json"))
