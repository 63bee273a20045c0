"""Threads from the exports of Gerrit, GitLab and Discourse."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.offline.files import open_table
from comity.offline.threads.sources.reading import read_threads
from tests.files import exports
from tests.files.exports import EXPORTS, PARTIAL_EXPORTS, UNKNOWN_LAYOUTS, gitlab_note
from tests.threads.test_sources import EXPECTED, spoken


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("arranged", [list, reversed, lambda files: ["".join(files)]])
def test_every_export_gives_the_same_conversation(read, caplog, export, arranged):
    (thread,) = read(*arranged(EXPORTS[export]))
    assert (spoken(thread), len(thread.messages)) == (EXPECTED, 4)
    assert (thread.heading, thread.partial, caplog.text) == ("Retry", False, "")


@pytest.mark.parametrize("export", PARTIAL_EXPORTS)
def test_part_of_a_thread_is_read_with_a_warning(read, caplog, export):
    (thread,) = read(PARTIAL_EXPORTS[export])
    assert thread.partial and f"only part of the thread {thread.id!r}" in caplog.text


def test_notes_go_to_their_own_issue_or_merge_request(read):
    notes = [
        gitlab_note(2, "bo", "on !7"),
        gitlab_note(3, "ana", "on !8", noteable_id=80, noteable_iid=8),
        gitlab_note(4, "bo", "on #7", noteable_type="Issue"),
    ]
    threads = read(notes, exports.GITLAB_MERGE_REQUEST | {"user_notes_count": 1})
    assert [(t.id, t.messages[-1].author, t.messages[-1].text, t.partial) for t in threads] == [
        ("acme/tools/app!7", "bo", "on !7", False),
        ("project 5!8", "ana", "on !8", True),
        ("project 5#7", "bo", "on #7", True),
    ]


def test_gerrit_s_comments_find_their_change_among_several(read):
    other = exports.GERRIT_CHANGE | {"_number": 8, "messages": [], "total_comment_count": 0}
    first, second = read([exports.GERRIT_CHANGE, other], exports.GERRIT_COMMENTS, {})
    assert (first.id, spoken(first)) == ("app~7", EXPECTED)
    assert (second.id, spoken(second)) == ("app~8", EXPECTED[:1])


def test_gerrit_s_service_users_are_bots(read):
    change = copy.deepcopy(exports.GERRIT_CHANGE)
    change["messages"][3]["author"] = {"_account_id": 9, "tags": ["SERVICE_USER"]}
    assert spoken(*read(change)) == EXPECTED[:1]


def test_gerrit_s_error_is_not_a_thread(read):
    with pytest.raises(BadInput, match="error message"):
        read({"type": "error", "message": "no such operator"})


@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
def test_an_unknown_layout_is_refused_as_such(read, layout):
    with pytest.raises(BadInput, match=r"unknown layout|layout is unknown"):
        read(UNKNOWN_LAYOUTS[layout])


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


VALUES = [
    [exports.GERRIT_CHANGE, exports.GERRIT_COMMENTS],
    [exports.GERRIT_QUERY],
    [exports.GITLAB_MERGE_REQUEST, *exports.GITLAB_NOTES[:1]],
    [exports.discourse_topic(exports.DISCOURSE_POSTS[:2])],
]
JUNK = [None, True, -1, 1.5, 10**30, "", "x", "\ud800", [], [1], [{}], {}, {"a": 1}]


@given(st.sampled_from(VALUES), st.data())
def test_any_value_in_any_field_is_read_or_refused(tmp_path_factory, values, data):
    values = copy.deepcopy(values)
    parent, key = data.draw(st.sampled_from(list(_places(values))))
    parent[key] = data.draw(st.sampled_from(JUNK))
    path = tmp_path_factory.getbasetemp() / "junk.json"
    path.write_text(json.dumps(values))
    with suppress(BadInput):
        assert all(len(t.links) == len(t.messages) for t in read_threads([str(path)]))
    with suppress(BadInput), open_table(path) as table:
        assert len(list(table)) == len(table)
