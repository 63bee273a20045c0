"""The stand-in's own checks can fail."""

import httpx
import pytest

from comity.github import GitHubError
from tests.github.calls import connected
from tests.github.test_actions import PLACES


@pytest.mark.parametrize(
    ("method", "path", "body", "words"),
    [
        ("GET", "/repos/acme/rocket/discussions/1/hide", None, "GitHub has no"),
        ("GET", "/repos/acme/rocket/issues?state=every", None, "every"),
        ("GET", "/repos/acme/rocket/issues?after_date=1", None, "no parameter"),
        ("POST", "/repos/acme/rocket/labels", {"title": "x"}, "required"),
        ("GET", "/repos/acme/rocket/issues/1", {"number": 1}, "takes no body"),
        ("POST", "/graphql", {"query": "{ viewer { nickname } }"}, "nickname"),
    ],
)
def test_what_github_does_not_describe_is_a_mismatch(github, method, path, body, words):
    headers = {"Authorization": "Bearer token"}
    assert httpx.request(method, github.url + path, json=body, headers=headers).status_code == 400
    assert words in github.mismatches.pop()


def test_its_own_answers_are_checked_too(github):
    github.installations["acme"] = "no number"
    with pytest.raises(GitHubError, match="400"):
        connected(lambda api: api.client("acme/rocket"))
    assert "no number" in github.mismatches.pop()


@pytest.mark.parametrize("action", [None, "edited"])
@pytest.mark.parametrize(("thread_kind", "kind"), PLACES)
def test_each_kind_of_post_has_a_whole_webhook(github, thread_kind, kind, action):
    thread = github.open("acme/rocket", thread_kind)
    post = github.comment(thread, "Hello", kind) if kind else thread
    assert post.payload(action)[post.key]["node_id"] == post.node_id
