"""Telling which post and thread a delivery, or a link, is about.

The keys are stored, so their form cannot change without a migration.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from comity.moderation.platforms.github import REPOSITORY_NAME

# The events that are about a thread's own title and description.
_OPENING_EVENTS = {"issues", "pull_request", "discussion", "issue", "work_item", "merge_request"}

_THREAD_IN_LINK = r"/(?P<number>\d{1,18})(?:/[^?#]*)?(?:\?[^#]*)?(?:#(?P<anchor>.*))?"
_LINKS = {
    "gitlab": re.compile(
        r"https?://[^/]+/(?P<repository>[\w./-]+)/-/(?P<kind>issues|work_items|merge_requests)"
        + _THREAD_IN_LINK
    ),
    "github": re.compile(
        rf"https?://[^/]+/(?P<repository>{REPOSITORY_NAME})/(?P<kind>issues|pull|discussions)"
        + _THREAD_IN_LINK
    ),
}
_THREADS_BY_PATH = {
    "issues": "issue",
    "work_items": "issue",
    "merge_requests": "merge_request",
    "pull": "pull_request",
    "discussions": "discussion",
}
_EVENTS_BY_ANCHOR = {
    "issuecomment-": "issue_comment",
    "discussion_r": "pull_request_review_comment",
    "r": "pull_request_review_comment",
    "pullrequestreview-": "pull_request_review",
    "discussioncomment-": "discussion_comment",
    "note_": "note",
    # GitHub's link to the opening post of a thread.
    "issue-": None,
    "discussion-": None,
}
_ANCHOR = re.compile(rf"({'|'.join(_EVENTS_BY_ANCHOR)})(\d{{1,18}})")


class Place(NamedTuple):
    """A post outside any numbered thread, such as a comment on a commit, is its own thread."""

    post_key: str
    thread_key: str
    opens_thread: bool = False


def repository_key(source: Mapping[str, Any]) -> str:
    """By the repository's id, which outlasts a new name or owner, or else by its name."""
    return f"{source['platform']}:{source.get('repository_id', source['repository'].lower())}"


def thread_key(source: Mapping[str, Any]) -> str:
    """GitHub numbers pull requests among the issues, and its links lead from one to the other."""
    kind = "issue" if source["thread"] == "pull_request" else source["thread"]
    return f"{repository_key(source)}:{kind}:{source['number']}"


def locate(source: Mapping[str, Any]) -> Place:
    """A post is known by its own id."""
    event = source["event"].removeprefix("confidential_")
    post_key = f"{source['platform']}:{event}:{source['id']}"
    if source["number"] is None:
        return Place(post_key, post_key)
    return Place(post_key, thread_key(source), event in _OPENING_EVENTS)


def locate_text(text: str, thread: str = "") -> Place:
    """For a text that came with no link to a post. The same text is then the same post."""
    key = f"text:{hashlib.sha256((thread + text).encode()).hexdigest()[:32]}"
    return Place(key, thread or key)


def read_link(url: str) -> dict[str, Any] | None:
    """As much of a post's `source` as its link on GitHub or GitLab tells.

    A link to a whole thread does not say which post is meant, so its `event` and `id` are None.
    """
    for platform, pattern in _LINKS.items():
        if link := pattern.fullmatch(url):
            thread = _THREADS_BY_PATH[link["kind"]]
            opening = "issues" if (platform, thread) == ("github", "issue") else thread
            post = _ANCHOR.fullmatch(link["anchor"] or "")
            return {
                "platform": platform,
                "event": (_EVENTS_BY_ANCHOR[post[1]] or opening) if post else None,
                "repository": link["repository"],
                "thread": thread,
                "number": int(link["number"]),
                "id": int(post[2]) if post else None,
            }
    return None
