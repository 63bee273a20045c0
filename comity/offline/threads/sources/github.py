"""Threads from GitHub's JSON: REST, GraphQL, the `gh` command, events and migration archives."""

import re
from collections.abc import Mapping
from typing import Any

from comity.bots.known import is_github_agent
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.files.records import count_at, is_confidential, object_at, string_at

# Where any of those formats keeps threads and messages, openings before replies.
CONTAINERS = (
    *("data", "payload", "repository", "search", "items", "nodes", "edges", "node"),
    *("issue", "issues", "pull_request", "pull_requests", "pullRequest", "pullRequests"),
    *("discussion", "discussions", "comment", "comments", "review_comments", "replies"),
    *("review", "reviews", "reviewThreads"),
)
_BODY = ("body", "bodyText", "body_text")
_ADDRESSES = ("html_url", "issue_url", "pull_request_url", "url", "issue", "pull_request")
_THREAD_ADDRESS = re.compile(
    r"/([\w.-]{1,100}/[\w.-]{1,100})/(?:(?:issues|pulls?|discussions)/(\d+)|commit/(\w{7}))"
)


def thread_name(fields: Mapping[str, Any]) -> str:
    """`owner/repo#number` from any address that an object carries, or ""."""
    for name in _ADDRESSES:
        if found := _THREAD_ADDRESS.search(string_at(fields, name)):
            return f"{found[1]}#{found[2]}" if found[2] else f"{found[1]}@{found[3]}"
    return ""


def read_github(values: Any, source: str) -> list[ThreadPart]:
    """The parts of threads at any depth of one source's values."""
    parts: list[ThreadPart] = []

    def visit(value: Any, within: ThreadPart | None) -> None:
        if isinstance(value, list):
            for item in value:
                visit(item, within)
        elif isinstance(value, dict):
            if within is None and _is_thread(value):
                parts.append(within := _opening(value, source))
            # An approval without words says nothing, and nobody else has seen a pending review.
            elif string_at(value, *_BODY) and string_at(value, "state").upper() != "PENDING":
                if within is None:
                    parts.append(_named(value, source))
                (within or parts[-1]).posts.append(_post(value))
            if within and isinstance(more := object_at(value, "pageInfo").get("hasNextPage"), bool):
                within.lacks_replies = within.lacks_replies or more
            for name in CONTAINERS:
                visit(value.get(name), within)

    visit(values, None)
    return parts


def _named(fields: dict[str, Any], source: str) -> ThreadPart:
    if name := thread_name(fields):
        return ThreadPart(name.casefold(), name, has_opening="#" in name)
    if number := count_at(fields, "number"):
        return ThreadPart((source, number), f"#{number}", has_opening=False)
    return ThreadPart(None, has_opening=False)


def _opening(fields: dict[str, Any], source: str) -> ThreadPart:
    part = _named(fields, source)
    part.key, part.title = part.key or object(), string_at(fields, "title")
    part.private = is_confidential(fields)
    # REST states a number of comments in place of their list, and GraphQL beside it.
    for name in ("comments", "review_comments"):
        part.size += count_at(fields, name) + count_at(object_at(fields, name), "totalCount")
    if "title" in fields or "body" in fields:
        part.posts.append(_post(fields, opens=True))
    return part


def _post(fields: dict[str, Any], *, opens: bool = False) -> Post:
    account = object_at(fields, "user", "author")
    # A migration archive gives the address of the account's page.
    login = string_at(account, "login") or string_at(fields, "user", "author").rpartition("/")[2]
    url = string_at(fields, "html_url", "url")
    url = "" if "/repos/" in url and "html_url" not in fields else url
    is_app = account.get("is_bot") is True or string_at(account, "type", "__typename") == "Bot"
    return Post(
        string_at(fields, *_BODY),
        fields,
        id=url if "#" in url else string_at(fields, "node_id"),
        # Every deleted account is called "ghost", though they are different people.
        author="" if login == "ghost" else login,
        created_at=string_at(fields, "submitted_at", "submittedAt", "created_at", "createdAt"),
        bot=is_app or is_github_agent(string_at(account, "login")),
        url=url,
        opens=opens,
        counted=not opens,
        private=is_confidential(fields),
    )


def _is_thread(fields: dict[str, Any]) -> bool:
    """`gh --json` gives only the fields that it was asked for, so a title may be missing."""
    has_replies = "comments" in fields or "reviews" in fields
    return "title" in fields or ("number" in fields) + ("body" in fields) + has_replies >= 2
