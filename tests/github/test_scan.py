"""`comity github scan`, up to the posts that it stores."""

import sys

import pytest
from sqlalchemy import select

from comity.cli import main
from comity.moderation.platforms.github import read_github
from comity.moderation.settings import database_location
from comity.moderation.store.database import Database
from comity.moderation.store.schema import jobs
from tests.github.content import timestamp
from tests.github.stand_in import RATE_LIMITED
from tests.github.test_actions import PLACES
from tests.loopback import Reply


@pytest.fixture
def scan(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["comity", "github", "scan", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


def stored():
    with Database(database_location(None)) as database, database.reading() as connection:
        return list(connection.scalars(select(jobs.c.payload).order_by(jobs.c.id)))


def bodies():
    return sorted(payload["texts"]["body"] for payload in stored())


def test_every_kind_of_post_is_stored_as_its_webhook_would_have_been(github, scan):
    github.page_size, posts = 1, []
    for thread_kind, kind in PLACES:
        posts.append(thread := github.open("acme/rocket", thread_kind, role="MEMBER"))
        posts += [github.comment(thread, "A comment.", kind)] if kind else []
    posts.append(github.comment(thread, "A reply.", reply_to=posts[-1]))
    assert scan("https://github.com/acme/rocket.git")[0] == 0
    scanned = {payload["source"]["id"]: payload for payload in stored()}
    assert len(scanned) == len(posts) and github.writes == []
    for post in posts:
        delivered = read_github(post.event, post.payload())
        assert scanned[post.id]["source"] == delivered.source | {"sender": None}
        assert scanned[post.id]["texts"] == delivered.written and scanned[post.id]["scanned"]


def test_only_peoples_recent_posts_in_the_apps_repositories_are_stored(github, scan):
    old = {"created_at": timestamp(days=40)}
    github.open("acme/rocket", body="An old thread.", **old)
    revived = github.open("acme/rocket", body="A revived thread.", **old)
    github.comment(revived, "A new comment.")
    github.comment(revived, "A bot's comment.", author="helper[bot]")
    github.open("acme/docs", "Discussion", "Another repository.")
    github.open("acme/secret", body="Not installed here.")
    github.open("other/rocket", body="Another owner.")
    github.left_out.add("acme/secret")
    code, output = scan("acme")
    assert (code, bodies()) == (0, ["A new comment.", "Another repository."])
    assert "Reading acme/docs" in output and "not installed on acme/secret" in output
    assert "Posts stored: 2." in output
    assert "Posts stored: 2." in scan("acme", "--since", "8w")[1] and len(stored()) == 4


def test_a_scan_waits_for_the_quota_and_goes_on_after_a_failure(github, scan, tmp_path):
    for number in range(4):
        github.open("acme/rocket", body=f"Thread {number}")
    for reply in (None, None, RATE_LIMITED, None, None, Reply(403, {"message": "No"})):
        github.interrupt("/graphql", reply)
    code, output = scan("acme/rocket")
    assert (code, len(stored())) == (3, 2)
    assert "Waiting 1 s" in output and "Run the same command again" in output
    github.requests.clear()
    assert "Threads read: 2. Unchanged since an earlier scan: 2." in scan("acme/rocket")[1]
    assert bodies() == [f"Thread {number}" for number in range(4)]
    assert sum("fragment post" in str(request.body) for request in github.requests) == 2
    (tmp_path / "policy.toml").write_text('[repositories."*"]\nsensitivity = "sensitive"\n')
    assert "Threads read: 4." in scan("acme/rocket", "--policy", tmp_path / "policy.toml")[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["acme/.."], "is not OWNER or OWNER/REPO"),
        (["acme", "--since", "last month"], "such as 12h"),
        (["acme/absent"], "GitHub has no acme/absent"),
        (["acme"], "GitHub has no acme"),
        (["other"], "not installed on other"),
        (["https://gitlab.example/acme/rocket"], "is not OWNER or OWNER/REPO"),
    ],
)
def test_a_mistake_is_named(github, scan, arguments, words):
    code, output = scan(*arguments)
    assert code in (2, 3) and words in output


def test_a_scan_needs_credentials(scan):
    assert scan("acme") == (
        2,
        "error: run `comity github setup` first, or set COMITY_GITHUB_TOKEN\n",
    )
