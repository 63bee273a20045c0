"""Reading threads from files, and from a stand-in for GitHub."""

import json
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.errors import BadInput
from comity.github import GitHubError
from comity.offline.files.platforms.posts import Post
from comity.offline.threads.sources.discussion import join, message_of
from comity.offline.threads.sources.fetching import Reference
from comity.offline.threads.sources.github import CONTAINERS, read_github
from comity.offline.threads.sources.reading import read_threads
from comity.threads.conversation import TITLE, arrange
from tests.loopback import Reply
from tests.threads.samples import said

WEB = "https://forge.example/o/r"
API = "https://api.forge.example/repos/o/r"
EXPECTED = [("author", "Retry\n\nopening"), ("reviewer", "review"), ("author", "reply")]


def at(hour):
    return f"2026-01-01T{hour:02}:00:00Z"


def rest(login, body, hour, **fields):
    account = {"login": login, "type": "Bot" if login == "helper" else "User"}
    return {"user": account, "body": body, "created_at": at(hour), **fields}


def graph(login, body, hour, **fields):
    return {"author": {"login": login}, "body": body, "createdAt": at(hour), **fields}


def pull(number=7):
    fields = {"number": number, "title": "Retry", "html_url": f"{WEB}/pull/{number}"}
    return rest("ana", "opening", 1, **fields, comments=2, pull_request={"url": f"{API}/pulls/7"})


REPLY = rest("ana", "reply", 3, html_url=f"{WEB}/pull/7#issuecomment-2")
REVIEW = rest("bo", "review", 2, pull_request_url=f"{API}/pulls/7", url=f"{API}/pulls/comments/9")
BOT = rest("helper", "coverage fell", 4, issue_url=f"{API}/issues/7")
OWN = said(("ana", "Retry\n\nopening"), ("bo", "review"), ("ana", "reply"))


def spoken(thread):
    return [(turn.role, turn.text) for turn in arrange(thread).spoken if turn.given_at != TITLE]


SHAPES = {
    "request": [{"threads": [OWN]}],
    "request with bots": [
        {
            "threads": [{"messages": [*OWN["messages"], {"author": "CI", "text": "x"}]}],
            "bots": ["ci"],
        }
    ],
    "list of threads": [[OWN]],
    "list of messages": [OWN["messages"]],
    "wrapped messages": [{"total": 3, "items": [*OWN["messages"]], "note": "as of this morning"}],
    "other spellings": [
        {"Messages": [{"User": m["author"], "Body": m["text"]} for m in OWN["messages"]]}
    ],
    "gh pr view": [
        graph(
            "ana",
            "opening",
            1,
            title="Retry",
            comments=[graph("ana", "reply", 3, url=f"{WEB}/pull/7#c"), graph("codecov", "x", 4)],
            reviews=[
                {"author": {"login": "bo"}, "body": "review", "submittedAt": at(2)},
                {"author": {"login": "cy"}, "body": "", "state": "APPROVED"},
                {"author": {"login": "cy"}, "body": "draft", "state": "PENDING"},
            ],
        )
    ],
    "rest, in three files": [[REPLY, BOT], [REVIEW], [pull()]],
    "rest, pages with a repeat": [json.dumps([pull(), REPLY]) + json.dumps([REPLY, REVIEW])],
    "graphql": [
        {
            "data": {
                "repository": {
                    "discussion": graph(
                        "ana",
                        "opening",
                        1,
                        title="Retry",
                        comments={
                            "edges": [
                                {
                                    "node": graph(
                                        "bo",
                                        "review",
                                        2,
                                        replies={"nodes": [graph("ana", "reply", 3)]},
                                    )
                                }
                            ]
                        },
                    )
                }
            }
        }
    ],
    "events": [
        [
            {"type": "PushEvent", "payload": {"ref": "main"}},
            {"payload": {"issue": pull(), "comment": REPLY}},
            {"payload": {"pull_request": pull(), "comment": REVIEW}},
        ]
    ],
    "migration archive": [
        [pull() | {"user": "https://forge.example/ana"}],
        [
            rest("", body, hour, issue=f"{WEB}/issues/7") | {"user": f"https://forge.example/{who}"}
            for who, body, hour in (("bo", "review", 2), ("ana", "reply", 3))
        ],
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_json_shape_gives_the_same_conversation(read, shape):
    (thread,) = read(*SHAPES[shape])
    assert spoken(thread) == EXPECTED


def test_threads_of_one_export_stay_apart(read):
    other = rest("cy", "elsewhere", 2, issue_url=f"{API}/issues/8")
    first, second = read([pull(), pull(8) | {"body": None, "user": None}, other, REPLY])
    assert (first.id, first.heading, first.url) == ("o/r#7", "Retry", f"{WEB}/pull/7")
    assert spoken(second) == [("author", "Retry"), ("reviewer", "elsewhere")]
    rows = [
        {"issue_id": 1, "body": "a"},
        {"issue_id": 2, "body": "b"},
        {"issue_id": 1, "body": "c"},
    ]
    assert [[m.text for m in thread.messages] for thread in read(rows)] == [["a", "c"], ["b"]]


def _graph_page(comment, **connection):
    issue = graph("ana", "opening", 1, title="Retry", url=f"{WEB}/pull/7")
    return {"data": {"issue": issue | {"comments": {"nodes": [comment], **connection}}}}


FIRST_PAGE = _graph_page(REVIEW, pageInfo={"hasNextPage": True})
LAST_PAGE = _graph_page(REPLY, pageInfo={"hasNextPage": False})


@pytest.mark.parametrize(
    ("values", "partial"),
    [
        ([pull(), REPLY, BOT], False),
        ([pull(), REPLY], True),
        ([REPLY, BOT], True),
        ([_graph_page(REPLY, totalCount=1)], False),
        ([_graph_page(REPLY, totalCount=120)], True),
        ([FIRST_PAGE], True),
        ([FIRST_PAGE, LAST_PAGE], False),
    ],
)
def test_an_export_that_shows_messages_to_be_missing_is_partial(read, values, partial):
    assert read(values)[0].partial is partial


def test_coding_agents_are_bots_and_their_namesakes_are_not(read):
    logins = [
        "copilot-swe-agent",
        "claude",
        "sourcery-ai",
        "chatgpt-codex-connector",
        "copilot-fan",
    ]
    issue = graph("ana", "", 1, title="Retry", comments=[graph(name, name, 2) for name in logins])
    assert spoken(*read(issue)) == [("author", "Retry"), ("reviewer", "copilot-fan")]
    table = "thread,author,text\n1,ana,a\n1,Copilot,b\n1,Claude,c\n"
    assert spoken(*read(table, suffix=".csv")) == [("author", "a"), ("reviewer", "c")]


@pytest.mark.parametrize("column", ["thread", "title"])
def test_a_name_is_the_same_however_its_accents_were_saved(read, column):
    row = "Café,Zoë,déjà\n"
    decomposed = unicodedata.normalize("NFD", row)
    (thread,) = read(f"{column},author,text\n{row}{decomposed}", suffix=".csv")
    assert spoken(thread) == [("author", "déjà"), ("author", decomposed.split(",")[2].strip())]


def test_a_table_is_read_as_a_spreadsheet_saves_it(read):
    sheet = "Export\n\nThread ID;User;Comment\n1;ana;NA\n;bo;'@ana why?\n\n2;bo;'tis fine\n"
    first, second = read(sheet, suffix=".csv")
    assert spoken(first) == [("author", "NA"), ("reviewer", "@ana why?")]
    assert spoken(second) == [("author", "'tis fine")]


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ({"threads": [OWN, {"posts": []}]}, ".json", "thread 2: it needs a list named 'messages'"),
        ({"messages": [{"author": "ana"}]}, ".json", "thread 1, message 1: text: Field required"),
        ({"data": {"repository": {"name": "r"}}}, ".json", "holds no title or body"),
        ("thread,date,text\n1,01/02/2026,hi\n", ".csv", "line 2: .* --day-first or --mon"),
        ("thread,date,text\n1,13/02/2026,a\n1,02/13/2026,b\n", ".csv", "some with the month"),
        ("thread,date,text\n1,10:30,hi\n", ".csv", "line 2: the time '10:30'"),
        ("thread,date,text\n1,2 Jan 2026 10:30 CST,hi\n", ".csv", "is not understood"),
        ("thread,date,text\n1,2026-01-02T10:00+99:00,hi\n", ".csv", "is not understood"),
        ("thread,date,text\n1,46023,hi\n", ".csv", "line 2: the time '46023'"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_the_cause(read, content, suffix, cause):
    with pytest.raises(BadInput, match=cause):
        read(content, suffix=suffix)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("2026-02-01 14:05:00 UTC", {}),
        ("2026/02/01 14:05", {}),
        ("01.02.2026 14:05", {}),
        ("Sun Feb 01 2026 16:05:00 GMT+0200 (Eastern European Time)", {}),
        ("1769954700", {}),
        ("1/2/26 2:05 PM", {"day_first": True}),
        ("2/1/26 2:05 PM", {"day_first": False}),
    ],
)
def test_times_are_read_as_other_programs_write_them(read, written, options):
    (thread,) = read(f"thread,date,text\n1,{written},a\n1,NULL,b\n", suffix=".csv", **options)
    assert thread.messages[0].created_at.isoformat() == "2026-02-01T14:05:00+00:00"
    assert thread.messages[1].created_at is None


@pytest.mark.parametrize(("telling", "month"), [("28/02/2026", 2), ("02/28/2026", 1)])
def test_one_telling_date_settles_the_order_for_its_column(read, telling, month):
    (thread,) = read(f"thread,date,text\n1,01/02/2026,a\n1,{telling},b\n", suffix=".csv")
    assert thread.messages[0].created_at.month == month


@given(st.lists(st.sampled_from([*"0129:/.-+ TZ,²", "2026", "31", "Feb", "PM", "UTC", "inf"])))
def test_any_time_is_read_or_refused(parts):
    with suppress(BadInput):
        moment = message_of(Post("", {}, created_at="".join(parts))).created_at
        assert moment is None or not moment.utcoffset()


@pytest.mark.parametrize(
    "table",
    [
        "repo,issue,text\no/r,7,a\no/s,7,b\no/r,7,c\n",
        f"html_url,text\n{WEB}/pull/7#c1,a\n{WEB}/pull/8#c2,b\n{WEB}/pull/7#c3,c\n",
        "title,text\nRetry,a\nCache,b\nRetry,c\n",
    ],
)
def test_a_table_tells_threads_apart_by_repository_address_or_title(read, table):
    threads = read(table, suffix=".csv")
    assert [[m.text for m in thread.messages] for thread in threads] == [["a", "c"], ["b"]]


def test_stated_roles_decide_and_bots_are_still_known_by_name(read):
    rows = "1,bo,reviewer,a\n1,ci[bot],reviewer,b\n1,ana,author,c\n1,cy,Author.,d\n"
    (thread,) = read(f"thread,author,role,text\n{rows}", suffix=".csv")
    assert spoken(thread) == [("reviewer", "a"), ("author", "c"), ("author", "d")]


KEYS = st.sampled_from([*CONTAINERS, "body", "title", "number", "user", "url", "created_at"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "x", f"{WEB}/pull/7#c", at(1)]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(JSON)
def test_any_json_is_read_or_refused(value):
    try:
        threads = join(read_github(value, "export"))
    except BadInput as error:
        assert error.message.startswith("GitHub, thread ")
    else:
        assert all(len(thread.links) == len(thread.messages) for thread in threads)


def mail(sender, subject, body, hour, **headers):
    lines = [f"From: {sender}", f"Subject: {subject}", f"Date: Thu, 1 Jan 2026 {hour}:00:00 +0000"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "From x Thu Jan  1 00:00:00 2026\n" + "\n".join(lines) + f"\n\n{body}\n\n"


def test_mail_is_threaded_by_references_and_then_by_subject(read):
    mailbox = (
        mail("bo@x.org", "Re: Retry", "review", 11, Message_ID="<2@x>", In_Reply_To="<1@x> (Ana)")
        + mail("Ana <ana@x.org>", "Retry", "opening", 10, Message_ID="<1@x>")
        + mail("Cy via List <list@x.org>", "Other", "news", 10, Message_ID="<3@x>")
        + mail("ana at x.org (Ana B.)", "RE: [list] retry", "reply", 12)
        + mail("Di via List <list@x.org>", "Renamed", "late", 13, References="<3@x> <lost@x>")
    )
    retry, other = read(mailbox, suffix=".mbox")
    assert (retry.id, retry.heading, spoken(retry)) == ("1@x", "Retry", EXPECTED)
    assert spoken(other) == [("author", "Other\n\nnews"), ("reviewer", "Renamed\n\nlate")]


@pytest.mark.parametrize(
    "form", ['"{}" (via dev Mailing List)', "{} via dev", "\"'{}' via dev\"", "dev on behalf of {}"]
)
def test_a_list_that_sends_from_its_own_address_keeps_its_writers_apart(read, form):
    ana, bo = (f"{form.format(name)} <dev@x.org>" for name in ("Ana Reyes", "Bo Lind"))
    review, reply = mail(bo, "Re: Retry", "review", 11), mail(ana, "Re: Retry", "reply", 12)
    (thread,) = read(mail(ana, "Retry", "opening", 10) + review + reply, suffix=".mbox")
    assert (spoken(thread), thread.author, thread.partial) == (EXPECTED, "Ana Reyes", False)
    assert read(review + reply, suffix=".mbox")[0].partial


@pytest.mark.parametrize(
    ("relayed", "reply_to"), [("A. Reyes", "dev@x.org, Ana@x.org"), ("Ana", "dev@x.org")]
)
def test_someone_who_writes_through_a_list_and_directly_is_one_person(read, relayed, reply_to):
    opening = mail(f"{relayed} via Dev <dev@x.org>", "Retry", "opening", 10, Reply_To=reply_to)
    review = mail("Bo via Dev <dev@x.org>", "Re: Retry", "review", 11, Reply_To="dev@x.org")
    reply = mail("Ana <ana@x.org>", "Re: Retry", "reply", 12)
    assert spoken(*read(opening + review + reply, suffix=".mbox")) == EXPECTED


def test_a_mail_thread_is_joined_across_overlapping_archives(read):
    review = mail("bo@x.org", "Re: Retry", "review", 11, Message_ID="<2@x>", In_Reply_To="<1@x>")
    january = mail("ana@x.org", "Retry", "opening", 10, Message_ID="<1@x>") + review
    february = review + mail("ana@x.org", "Re: Retry", "reply", 12, In_Reply_To="<2@x>")
    (thread,) = read(february, january, suffix=".mbox")
    assert spoken(thread) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o/r", Reference("o/r")),
        ("o/r.js#12", Reference("o/r.js", 12)),
        (f"{WEB}/pull/7/files#diff", Reference("o/r", 7, "forge.example")),
        (f"{WEB}.git", Reference("o/r", None, "forge.example")),
        ("o/..", None),
        ("./r", None),
        ("a/b/c", None),
    ],
)
def test_references_to_github(text, expected):
    assert Reference.parse(text) == expected


def serve_pull(github, number=7):
    github.serve(f"/repos/o/r/issues/{number}", pull(number))
    github.serve(f"/repos/o/r/issues/{number}/comments", [REPLY, BOT])
    github.serve(f"/repos/o/r/pulls/{number}/reviews", [{"user": None, "body": ""}])
    github.serve(f"/repos/o/r/pulls/{number}/comments", [REVIEW])


def test_a_pull_request_is_fetched_with_every_page_of_its_reviews_and_comments(github):
    github.page_size = 1
    serve_pull(github)
    (thread,) = read_threads(["o/r#7"])
    assert (spoken(thread), len(thread.messages)) == (EXPECTED, 4)


def test_a_transferred_issue_has_the_comments_of_its_new_repository(github):
    moved = Reply(301, {}, {"Location": f"{github.url}/repositories/1/issues/7"})
    github.interrupt("/repos/o/old/issues/900", moved)
    github.serve("/repositories/1/issues/7", pull())
    github.serve("/repos/o/old/issues/7/comments", [rest("cy", "another issue", 2)])
    serve_pull(github)
    (thread,) = read_threads(["o/old#900"])
    assert (thread.id, spoken(thread)) == ("o/r#7", EXPECTED)


def test_recent_threads_stop_at_the_limit_and_survive_a_failure(github):
    github.serve("/repos/o/r/issues", [pull(9), pull(8), pull(7), pull(6)])
    for number in (9, 8, 7):
        serve_pull(github, number)
    github.interrupt("/repos/o/r/pulls/8/comments", Reply(403, {"message": "no"}), times=2)
    failures = []
    threads = read_threads(["o/r"], limit=3, on_failure=failures.append)
    assert [thread.id for thread in threads] == ["o/r#9", "o/r#7"]
    assert "1 of 3 threads of o/r are left out" in failures[0].message
    with pytest.raises(GitHubError, match="403"):
        read_threads(["o/r"], limit=3)


def test_a_missing_file_is_not_asked_of_github(github):
    with pytest.raises(BadInput, match=r"cannot read exports/issues\.json"):
        read_threads(["exports/issues.json"])
    assert not github.requests
    with pytest.raises(BadInput, match="o/gone is not a file, and GitHub has no such"):
        read_threads(["o/gone"])


def test_another_forges_address_is_not_looked_up_on_github(github):
    serve_pull(github)
    with pytest.raises(BadInput, match=r"forge\.example is not the GitHub that is asked"):
        read_threads([f"{WEB}/pull/7"])
    assert not github.requests
    for page in ("https://github.com", github.url):
        assert spoken(*read_threads([f"{page}/o/r/pull/7"])) == EXPECTED
