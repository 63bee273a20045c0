"""The context that a card shows."""

import asyncio

import pytest

from comity.errors import ComityError
from comity.github import context
from tests.github.calls import connected, source
from tests.github.content import timestamp


def read(post, **options):
    return connected(lambda api: context.read(api, source(post, **options)))


def texts(post):
    return [one["text"] for one in read(post)["posts"]]


@pytest.mark.parametrize("ids", [True, False], ids=["delivered", "linked"])
def test_context_has_the_title_the_role_and_the_three_posts_before(github, ids):
    github.page_size = 2
    thread = github.open("acme/rocket", "PullRequest", title="Faster start")
    kinds = [None, None, "PullRequestReview", "PullRequestReviewComment", None, None, None]
    posts = [
        github.comment(
            thread,
            f"Post {n}",
            kind,
            author=f"person-{n % 2}",
            role="FIRST_TIMER",
            created_at=timestamp(minutes=9 - n),
        )
        for n, kind in enumerate(kinds)
    ]
    shown = read(posts[5], ids=ids)
    assert shown["author"] == "person-1"
    assert (shown["title"], shown["role"]) == ("Faster start", "FIRST_TIMER")
    assert [(one["text"], one["author"], one["same_author"]) for one in shown["posts"]] == [
        ("Post 2", "person-0", False),
        ("Post 3", "person-1", True),
        ("Post 4", "person-0", False),
    ]


def test_a_reply_is_shown_with_its_own_conversation(github):
    thread = github.open("acme/rocket", "Discussion", "Opening")
    first, other = github.comment(thread, "First"), github.comment(thread, "Elsewhere")
    github.comment(thread, "Answer", reply_to=first)
    assert texts(github.comment(thread, "Rude", reply_to=first)) == ["First", "Answer"]
    assert (texts(first), texts(thread)) == (["Opening"], [])
    github.delete(other)
    with pytest.raises(ComityError, match="deleted on GitHub"):
        read(other)


@pytest.mark.parametrize(
    ("platform", "words"), [("gitlab", "only for GitHub"), ("github", "needs")]
)
def test_where_there_is_no_context_the_reason_is_given(platform, words):
    with pytest.raises(ComityError, match=words):
        asyncio.run(context.read(None, {"platform": platform, "number": 7}))
