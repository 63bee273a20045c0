"""Hiding, replying, locking and labelling, and undoing them, on each kind of post."""

from itertools import pairwise

import pytest

from comity.github import GitHubError, RateLimited
from comity.github.actions import offered
from tests.github.calls import Action, connected, source
from tests.github.stand_in import BOT, RATE_LIMITED, TOKEN_OWNER
from tests.loopback import Reply

RUDE = "Nobody wants your garbage here."
PLACES = [
    ("Issue", None),
    ("Issue", "IssueComment"),
    ("PullRequest", None),
    ("PullRequest", "IssueComment"),
    ("PullRequest", "PullRequestReview"),
    ("PullRequest", "PullRequestReviewComment"),
    ("Discussion", None),
    ("Discussion", "DiscussionComment"),
]
WRITES = {
    "hide": "minimizeComment",
    "reply": "addComment",
    "lock": "lockLockable",
    "label": "addLabelsToLabelable",
}


@pytest.fixture
def post(github):
    return github.comment(github.open("acme/rocket"), RUDE)


def replies(post, author=BOT):
    return [one for one in post.thread.posts if one.author == author]


def in_effect(post):
    thread = post.thread
    state = {"reply": replies(post), "hide": post.hidden, "lock": thread.locked}
    return [name for name, value in (state | {"label": thread.labels}).items() if value]


@pytest.mark.parametrize("ids", [True, False], ids=["delivered", "linked"])
@pytest.mark.parametrize(("thread_kind", "kind"), PLACES)
def test_all_that_is_offered_is_done_once_and_undone(github, thread_kind, kind, ids):
    thread = github.open("acme/rocket", thread_kind, RUDE)
    github.comment(thread, "An earlier comment.")
    post = github.comment(thread, RUDE, kind) if kind else thread
    names = ["reply", "hide", "lock", "label"] if kind else ["reply", "lock", "label"]
    assert [*offered(source(post, ids=ids)), "label"] == names
    taken = [Action(post, name, ids=ids) for name in names]

    async def scenario(api):
        for action in taken * 2:
            await action.on(api)
        assert in_effect(post) == names
        assert len(github.writes) == len(names) + 1  # The label had to be created.
        (reply,) = replies(post)
        assert reply.body.startswith("Please keep it civil, @writer.\n") and RUDE not in reply.body
        for action in reversed(taken):
            await action.on(api, wanted=False)

    connected(scenario)
    assert in_effect(post) == [] and not any(action.ours for action in taken)


def test_nothing_is_offered_that_github_does_not_allow():
    commit = {"platform": "github", "event": "commit_comment", "number": None}
    assert offered(commit | {"node_id": "CC_1"}) == ["hide"]
    assert offered({"platform": "github", "event": None, "number": 7}) == ["lock"]
    assert offered(commit) == offered({"platform": "gitlab", "number": 3}) == offered({}) == []


@pytest.mark.parametrize(("thread_kind", "kind"), [PLACES[5], PLACES[7]])
def test_a_reply_to_a_reply_goes_under_the_first_comment(github, thread_kind, kind):
    thread = github.open("acme/rocket", thread_kind)
    first = github.comment(thread, "Why this?", kind)
    post = github.comment(thread, RUDE, reply_to=first)
    Action(post, "reply").do()
    assert [(reply.kind, reply.reply_to) for reply in replies(post)] == [(kind, first)]


def test_spam_is_hidden_as_spam(post):
    Action(post, "hide", "spam").do()
    assert post.hidden == "spam"


def test_what_a_person_had_done_is_neither_repeated_nor_undone(github, post):
    post.hidden = "abuse"
    post.thread.lock("maintainer")
    post.thread.add_label("needs moderation", "maintainer")
    for name in ("hide", "lock", "label"):
        Action(post, name).do().undo()
    assert (in_effect(post), github.writes) == (["hide", "lock", "label"], [])


def test_what_a_person_did_again_afterwards_is_not_undone(github, post):
    taken = [Action(post, name).do() for name in ("hide", "lock", "label")]
    post.hidden = "off-topic"
    post.thread.lock("maintainer")
    post.thread.add_label("needs moderation", "maintainer")
    for action in taken:
        action.undo()
    assert in_effect(post) == ["hide", "lock", "label"]


def test_undo_deletes_the_reply_in_a_long_thread_and_not_a_copy_of_it(github, post):
    github.page_size = 2
    copies = [github.comment(post.thread, "Later.") for _ in range(3)]
    action = Action(post, "reply").do()
    copies[0].body = replies(post)[0].body
    github.delete(post)
    action.undo()
    assert post.thread.posts == copies


@pytest.mark.parametrize("name", WRITES)
def test_an_action_whose_answer_was_lost_is_not_repeated_and_can_be_undone(github, post, name):
    github.interrupt(WRITES[name], Reply(502, b"<html>", acts=True))
    action = Action(post, name)
    with pytest.raises(GitHubError) as raised:
        action.do()
    assert not raised.value.lasting
    action.do()
    assert (github.writes.count(WRITES[name]), in_effect(post)) == (1, [name])
    action.undo()
    assert in_effect(post) == []


def test_a_github_that_hangs_is_given_up_on(github, post, monkeypatch):
    Action(post, "lock").do()
    monkeypatch.setenv("COMITY_GITHUB_TIMEOUT_S", "3")
    github.interrupt("minimizeComment", Reply(hang=True))
    with pytest.raises(GitHubError, match="did not answer within 3 s") as raised:
        Action(post, "hide").do()
    assert not raised.value.lasting


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda github, _: github.permissions.update(issues="read"), "has write access to issues"),
        (lambda github, _: github.left_out.add("acme/rocket"), "not installed on acme/rocket"),
        (lambda github, post: github.delete(post), "deleted on GitHub"),
        (lambda _, post: post.thread.lock("maintainer"), "issue is locked"),
    ],
    ids=["permission", "installation", "deleted", "locked"],
)
def test_a_refusal_is_final_and_says_why(github, post, spoil, words):
    spoil(github, post)
    action = Action(post, "reply")
    with pytest.raises(GitHubError, match=words) as raised:
        action.do()
    assert raised.value.lasting and not action.ours


def test_nothing_is_left_to_undo_in_a_deleted_thread(github, post):
    taken = [Action(post, name).do() for name in WRITES]
    github.delete(post.thread)
    for action in taken:
        action.undo()
        assert not action.ours


def test_writes_keep_their_distance_and_wait_out_a_short_rate_limit(github, post, monkeypatch):
    monkeypatch.setenv("COMITY_GITHUB_WRITE_PAUSE_S", "0.3")
    github.interrupt("lockLockable", RATE_LIMITED)

    async def scenario(api):
        for name in ("reply", "hide", "lock"):
            await Action(post, name).on(api)

    connected(scenario)
    first, second = (later - earlier for earlier, later in pairwise(github.write_times))
    assert first >= 0.3 and second >= 1.3


@pytest.mark.parametrize(
    "error",
    [
        {"type": "RATE_LIMITED", "message": "API rate limit exceeded"},
        {"type": "UNPROCESSABLE", "message": "was submitted too quickly"},
    ],
)
def test_a_rate_limit_inside_a_graphql_answer_postpones_the_action(github, post, error):
    github.interrupt("addComment", Reply(200, {"errors": [error]}))
    action = Action(post, "reply")
    with pytest.raises(RateLimited) as raised:
        action.do()
    assert raised.value.retry_after_seconds > 30
    assert not (raised.value.lasting or action.ours or github.writes)


def test_a_plain_token_acts_too(bare_github, monkeypatch):
    monkeypatch.setenv("COMITY_GITHUB_TOKEN", "a-plain-token")
    post = bare_github.comment(bare_github.open("acme/rocket"), RUDE)
    taken = [Action(post, name).do() for name in WRITES]
    assert in_effect(post) == ["hide", "lock", "label"] and replies(post, TOKEN_OWNER)
    for action in reversed(taken):
        action.undo()
    assert in_effect(post) == replies(post, TOKEN_OWNER) == []
