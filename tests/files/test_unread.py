"""Nothing in a file is passed over in silence, and nothing private is read unasked."""

import json
from base64 import b64encode
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.offline.comments.rows import rows_of
from comity.offline.files import open_source, open_table, read_mail
from comity.offline.threads.sources.reading import FileOptions, read_threads
from tests.files import exports
from tests.files.exports import discourse_post, discourse_topic, gitlab_note
from tests.files.reading import json_texts, outcomes, save, texts_of

RUDE = "You stupid idiot"
BELOW = "bo,This adds a retry to the upload.\ncy,That is merged into main.\n"


def titles(path):
    with open_table(path) as table:
        return [row.title for row in rows_of(table, titles=True)]


def thread_texts(path, **options):
    threads = read_threads([str(path)], FileOptions(**options))
    return [message.text for thread in threads for message in thread.messages]


@pytest.mark.parametrize("first", [f"ana,{RUDE}", "ana,Idiot", f"author,{RUDE}", f"comment,{RUDE}"])
def test_a_first_row_that_may_be_a_comment_stops_the_run(tmp_path, first):
    path = save(tmp_path, f"{first}\n{BELOW}")
    with pytest.raises(BadInput, match="--no-header"):
        outcomes(path)
    assert outcomes(path, header=False)[0] == first.partition(",")[2]


def test_a_row_s_kind_is_not_taken_for_the_name_of_the_text_column(tmp_path):
    path = save(tmp_path, f"comment,{RUDE}!\nreview,This adds a retry.\n")
    assert outcomes(path) == [f"{RUDE}!", "This adds a retry."]


def test_a_header_wider_than_a_spreadsheet_is_refused(tmp_path):
    header = ",".join(["text", *(f"c{number}" for number in range(20_000))])
    for name in ("a.csv", "a.txt"):
        with pytest.raises(BadInput, match=r"line 1: .* 16,384 columns"):
            texts_of(tmp_path, f"{header}\nshort,row\n", name)


def test_short_rows_are_not_filled_out_to_a_huge_header(tmp_path):
    header = ",".join(["text", *(f"c{number}" for number in range(16_000))])
    with pytest.raises(BadInput, match="line 2: it has 2 cells where the table has 16,001"):
        texts_of(tmp_path, f"{header}\nshort,row\n")


def test_graphql_s_plain_text_of_a_comment_is_read(tmp_path):
    issue = {"number": 1, "title": "Retry", "comments": {"nodes": [{"bodyText": RUDE}]}}
    path = save(tmp_path, json.dumps(issue), "a.json")
    assert (outcomes(path), thread_texts(path)) == ([RUDE], ["Retry", RUDE])


def test_rows_that_name_their_text_differently_are_all_read(tmp_path):
    assert json_texts(tmp_path, [{"body": "a"}, {"message": "b"}]) == ["a", "b"]


@given(st.lists(st.sets(st.sampled_from(["text", "body", "message"]), min_size=1), min_size=1))
def test_the_advice_to_name_a_column_works(tmp_path_factory, rows):
    folder, export = tmp_path_factory.getbasetemp(), {"items": [{k: k for k in r} for r in rows]}
    try:
        assert len(json_texts(folder, export)) == len(rows)
    except BadInput as error:
        for column in error.message.partition("--column from ")[2].replace("'", "").split(", "):
            pairs = zip(json_texts(folder, export, column=column), rows, strict=True)
            assert all(text == column if column in row else text in row for text, row in pairs)


def test_a_title_goes_with_the_row_that_brought_it(tmp_path):
    subjects = ["Retry", "Re: Retry", "Re: Morons", "Retry"]
    mailbox = "".join(f"From a@b\nSubject: {subject}\n\nHi.\n\n" for subject in subjects)
    assert titles(save(tmp_path, mailbox, "a.mbox")) == ["Retry", "", "Re: Morons", "Retry"]
    assert titles(save(tmp_path, "thread,title,text\n1,A,a\n1,A,b\n2,A,c\n")) == ["A", "", "A"]
    for export in (
        {"title": "Retry", "messages": [{"text": "a"}, {"text": "b"}]},
        discourse_topic(exports.DISCOURSE_POSTS[:2]),
        [{"action": "opened", "sender": {}, "issue": {"title": "Retry"}}, {"body": "b"}],
    ):
        assert titles(save(tmp_path, json.dumps(export), "a.json")) == ["Retry", ""]
    event = {"action": "created", "sender": {}, "issue": {"title": RUDE}, "comment": {"body": "b"}}
    assert titles(save(tmp_path, json.dumps(event), "a.json")) == [""]


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [
        ("gb2312", "gbk", "陶喆的补丁很好"),
        ("x-gbk", "gbk", "谢谢你的补丁"),
        ("Windows-31J", "cp932", "①を直しました"),
        ("ks_c_5601-1987", "cp949", "똠방각하 고마워요"),
        ("iso-8859-1", "cp1252", "It’s “fine”"),
        ("us-ascii", "utf-8", "Спасибо"),
        ("cp850", "cp850", "Grüße"),
    ],
)
def test_a_mail_is_read_in_the_charset_that_its_label_really_means(tmp_path, charset, codec, text):
    encoded = b64encode(text.encode(codec)).decode()
    content = (
        f"Subject: Re: =?{charset}?B?{encoded}?=\nContent-Type: text/plain; charset={charset}\n"
        f"Content-Transfer-Encoding: base64\n\n{encoded}\n"
    )
    (mail,) = read_mail(save(tmp_path, content, "a.eml"))
    assert (mail.subject, mail.body) == (f"Re: {text}", text)


def test_a_character_outside_a_mail_s_charset_costs_only_itself(tmp_path):
    content = b"Content-Type: text/plain; charset=euc-jp\n\n\xff " + "無能".encode("euc-jp")
    assert texts_of(tmp_path, content, "a.eml") == ["\ufffd 無能"]


def test_discourse_s_emoji_are_read_and_its_own_sentences_are_not(tmp_path, caplog):
    posts = [
        discourse_post(1, "ana", '<img class="emoji only-emoji" alt=":fu:"><img alt="photo">'),
        discourse_post(2, "bo", "This post was flagged and is hidden.", cooked_hidden=True),
        discourse_post(3, "bo", "This topic was closed.", post_type=3),
        discourse_post(4, "bo", "<b>" * 2000 + "deep"),
    ]
    path = save(tmp_path, json.dumps(posts), "a.json")
    assert outcomes(path) == thread_texts(path) == [":fu:", "deep"]
    assert caplog.text.count("not their authors' words: 2") == 2


OPEN = exports.GITLAB_MERGE_REQUEST | {"id": 80, "iid": 8, "user_notes_count": 0}
PRIVATE_EXPORTS = {
    "internal note": [OPEN, gitlab_note(2, "bo", "secret", noteable_id=80, internal=True)],
    "confidential issue": [OPEN, OPEN | {"id": 70, "title": "secret", "confidential": True}],
    "notes above their issue": [
        gitlab_note(2, "bo", "secret"),
        OPEN | {"id": 70, "confidential": True},
        OPEN,
    ],
    "whisper": [
        discourse_post(1, "ana", "opening"),
        discourse_post(2, "bo", "secret", post_type="4"),
    ],
    "private message": [
        discourse_post(1, "ana", "opening", topic_id=8),
        discourse_topic([discourse_post(1, "bo", "secret")]) | {"archetype": "private_message"},
    ],
    "marked row": [{"text": "opening"}, {"text": "secret", "Confidential": "Yes"}],
    "marked body": [{"body": "opening"}, {"body": "secret", "confidential": True}],
    "marked message": {"messages": [{"text": "opening"}, {"text": "secret", "confidential": 1}]},
    "marked thread": [
        {"messages": [{"text": "opening"}]},
        {"confidential": True, "messages": [{"text": "secret"}]},
    ],
    "replies to a marked issue": [
        {"title": "Retry", "body": "opening"},
        {"title": "Hush", "body": "a", "confidential": True, "comments": [{"body": "secret"}]},
    ],
    "GitLab's webhooks": [
        {"text": "opening", "object_attributes": {"internal": False}},
        {"text": "secret", "object_attributes": {"internal": True}},
    ],
}


@pytest.mark.parametrize("export", PRIVATE_EXPORTS)
@pytest.mark.parametrize("asked", [False, True])
def test_private_posts_are_read_only_when_asked_for(tmp_path, caplog, export, asked):
    path = save(tmp_path, json.dumps(PRIVATE_EXPORTS[export]), "a.json")
    with open_source(path, private=asked) as source, open_table(source) as table:
        rows = [record.fields for record in table]
        assert len(rows) == len(table)
    for read in (str(rows), str(read_threads([str(path)], FileOptions(private=asked)))):
        assert "opening" in read and ("secret" in read) == asked
    assert caplog.text.count("--include-private") == (0 if asked else 2)


def test_ids_that_pandas_made_fractions_keep_threads_apart(tmp_path):
    notes = [gitlab_note(2, "bo", "a", noteable_id=n * 10.0, noteable_iid=n + 0.0) for n in (7, 8)]
    threads = read_threads([str(save(tmp_path, json.dumps(notes), "a.json"))])
    assert [thread.id for thread in threads] == ["project 5!7", "project 5!8"]
    (thread,) = read_threads([str(save(tmp_path, "thread,text\n7,a\n7.0,b\n７,c\n"))])
    assert len(thread.messages) == 3


_JSON_PIECES = [*'[]{},:"\n ', '"text"', '"a"', '{"text": "a"}', "NaN", "1.0", "//", "\\"]
_MAIL_PIECES = ["From a@b\n", "Subject: ", "=?", "?=", "?b?", "?q?", "x", "utf-8", "\n", "é", "=E9"]
_MAIL_PIECES += ["Content-Type: ", "text/html", "multipart/mixed; boundary=x\n", "--x\n", "Date: "]
_MAIL_PIECES += ["; charset=", "hex", "\0", "From: ", "Reply-To: ", " via ", "<", "@"]
_TABLE_PIECES = [*',;\t"\n\r ', "text", "thread", "date", "1", "some plain words", "sep=", "Total"]


@pytest.mark.parametrize(
    ("name", "pieces"),
    [("a.json", _JSON_PIECES), ("a.mbox", _MAIL_PIECES), ("a.csv", _TABLE_PIECES)],
)
@given(data=st.data())
def test_any_file_is_read_or_refused(tmp_path_factory, name, pieces, data):
    content = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=30)))
    path = save(tmp_path_factory.getbasetemp(), "Subject: " * ("mbox" in name) + content, name)
    with suppress(BadInput), open_table(path) as table:
        assert len(list(rows_of(table, titles=True))) == len(table)
    with suppress(BadInput):
        assert all(len(t.links) == len(t.messages) for t in read_threads([str(path)]))


def test_a_very_large_object_that_ends_by_calling_itself_confidential_gives_no_row(tmp_path):
    export = {"comments": [{"body": "secret " * 100_000}] * 4}
    assert len(json_texts(tmp_path, export | {"confidential": False})) == 4
    with pytest.raises(BadInput, match="confidential after its rows"):
        json_texts(tmp_path, export | {"confidential": True})


def test_the_notes_of_a_very_large_confidential_issue_stay_private(tmp_path):
    notes = [{"note": "secret " * 100_000, "noteable_type": "Issue"}] * 4
    issue = exports.GITLAB_PROJECT_EXPORT | {"notes": notes, "confidential": True}
    assert json_texts(tmp_path, issue) == []
