"""A link and a delivery must agree on which post they mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.moderation.places import locate, read_link, thread_key
from comity.moderation.platforms.github import read_github
from comity.moderation.platforms.gitlab import read_gitlab
from comity.moderation.posts import Post
from tests.integrations.callers import CALM, gitlab_note
from tests.moderation.test_webhook_examples import examples  # noqa: F401


def test_the_link_in_every_github_example_leads_to_its_post(examples):  # noqa: F811
    posts = [read_github(event, payload) for event, payload in examples]
    sources = [post.source for post in posts if isinstance(post, Post) and post.source["number"]]
    # A few examples were edited by their makers, and link to another repository or comment.
    sound = [one for one in sources if f"/{one['repository']}/" in one["url"]]
    agreeing = set()

    for source in sound:
        delivered, linked = locate(source), read_link(source["url"])
        linked["repository_id"] = source["repository_id"]
        assert thread_key(linked) == delivered.thread_key, source
        assert delivered.opens_thread if linked["id"] is None else locate(linked) == delivered, (
            source
        )
        agreeing.add(source["event"])

    assert len(agreeing) == 7


def test_a_gitlab_link_leads_to_its_note_even_when_that_is_confidential():
    note = gitlab_note(CALM) | {"event_type": "confidential_note"}
    note["project"]["path_with_namespace"] = "Acme/tools/rocket"
    anchor = f"note_{note['object_attributes']['id']}"

    linked = read_link(
        f"https://git.example/acme/tools/rocket/-/merge_requests/3/diffs?a=1#{anchor}"
    )

    assert locate(linked) == locate(read_gitlab(note).source)


@pytest.mark.parametrize(
    "path", ["acme/../issues/1", "acme/rocket/issues/1x", f"acme/rocket/pull/{10**20}", "t/topic/5"]
)
def test_another_link_names_no_post(path):
    assert read_link(f"https://git.example/{path}") is None


@given(st.lists(st.sampled_from([*"/-#?.a7", "issues", "/pull/", "note_", "r"])).map("".join))
def test_whatever_link_is_read_has_a_place(path):
    linked = read_link(f"https://git.example/acme/rocket/issues/1{path}")

    assert linked is None or thread_key(linked).startswith(linked["platform"])
