"""Threads from GitHub's JSON: REST, GraphQL, the `gh` command, events and migration archives."""

import re
from collections.abc import Mapping
from typing import Any

from comity.api.threads import Message
from comity.bots.known import is_github_agent
from comity.offline.files.records import prose_length
from comity.offline.threads.sources.discussion import (
    ThreadBuilder,
    ThreadCollector,
    message_of,
    text_of,
)

# Where any of those formats keeps threads and messages, openings before replies.
CONTAINERS = (
    *("data", "payload", "repository", "search", "items", "nodes", "edges", "node"),
    *("issue", "issues", "pull_request", "pull_requests", "pullRequest", "pullRequests"),
    *("discussion", "discussions", "comment", "comments", "review_comments", "replies"),
    *("review", "reviews", "reviewThreads"),
)
_ADDRESSES = ("html_url", "issue_url", "pull_request_url", "url", "issue", "pull_request")
_THREAD_ADDRESS = re.compile(
    r"/([\w.-]{1,100}/[\w.-]{1,100})/(?:(?:issues|pulls?|discussions)/(\d+)|commit/(\w{7}))"
)


def thread_name(fields: Mapping[str, Any]) -> str:
    """`owner/repo#number` from any address that an object carries, or ""."""
    for name in _ADDRESSES:
        if found := _THREAD_ADDRESS.search(text_of(fields, name)):
            return f"{found[1]}#{found[2]}" if found[2] else f"{found[1]}@{found[3]}"
    return ""


class GitHubReader:
    """Gathers the messages in one source's values into their threads."""

    def __init__(self, collector: ThreadCollector, source: str) -> None:
        self._collector = collector
        self._source = source
        self._latest: ThreadBuilder | None = None
        self.messages = 0
        self.prose_length = 0
        """How much of the source's prose was in the fields that GitHub keeps it in."""

    def read(self, value: Any, within: ThreadBuilder | None = None) -> None:
        """`within` is the thread that `value` is known to belong to."""
        if isinstance(value, list):
            for item in value:
                self.read(item, within)
        elif isinstance(value, dict):
            if within is None and _is_thread(value):
                within = self._begin(value)
            elif "body" in value:
                self._reply(value, within)
            for name in CONTAINERS:
                if within:
                    _note_paging(within, value, name)
                self.read(value.get(name), within)

    def _begin(self, fields: dict[str, Any]) -> ThreadBuilder:
        builder = self._latest = self._named(fields) or self._collector.get(None)
        builder.add_labels(fields)
        counts = (_count(fields.get(name)) for name in ("comments", "review_comments"))
        builder.stated_replies = max(builder.stated_replies, sum(counts))
        if "title" in fields or "body" in fields:
            builder.open(self._message(fields), text_of(fields, "title"), _link(fields))
        return builder

    def _reply(self, fields: dict[str, Any], within: ThreadBuilder | None) -> None:
        # An approval without words says nothing, and nobody else has seen a pending review.
        if not fields["body"] or text_of(fields, "state").upper() == "PENDING":
            return
        # A comment that names no thread belongs with the one before it.
        builder = within or self._named(fields) or self._latest or self._collector.get(None)
        self._latest = builder
        link = _link(fields)
        builder.url = builder.url or link.partition("#")[0]
        builder.add(
            self._message(fields), link, link if "#" in link else text_of(fields, "node_id")
        )

    def _named(self, fields: dict[str, Any]) -> ThreadBuilder | None:
        if name := thread_name(fields):
            builder = self._collector.get(name.casefold(), name)
            builder.expects_opening = "#" in name
            return builder
        if isinstance(number := fields.get("number"), int):
            return self._collector.get((self._source, number), f"#{number}")
        return None

    def _message(self, fields: dict[str, Any]) -> Message:
        self.messages += 1
        self.prose_length += prose_length([fields.get("title"), fields.get("body")])
        account = fields.get("user") or fields.get("author") or {}
        is_agent = isinstance(account, dict) and is_github_agent(text_of(account, "login"))
        if not isinstance(account, dict):
            # A migration archive gives the address of the account's page.
            account = {"login": str(account).rpartition("/")[2]}
        login = text_of(account, "login")
        message = {
            # Every deleted account is called "ghost", though they are different people.
            "author": None if login == "ghost" else login,
            "text": fields.get("body"),
            "created_at": text_of(fields, "submitted_at", "submittedAt", "created_at", "createdAt"),
            "bot": account.get("is_bot") is True
            or text_of(account, "type", "__typename") == "Bot"
            or is_agent,
        }
        return message_of(message, f"{self._source}, message {self.messages}")


def _count(comments: Any) -> int:
    """REST states a number of comments in place of their list, and GraphQL beside it."""
    count = comments.get("totalCount") if isinstance(comments, dict) else comments
    return count if isinstance(count, int) else 0


def _note_paging(builder: ThreadBuilder, parent: dict[str, Any], name: str) -> None:
    match parent.get(name):
        case {"pageInfo": {"hasNextPage": bool(more)}}:
            builder.has_next_page[name, text_of(parent, "id", "url")] = more


def _is_thread(fields: dict[str, Any]) -> bool:
    """`gh --json` gives only the fields that it was asked for, so a title may be missing."""
    has_replies = "comments" in fields or "reviews" in fields
    if "body" in fields and has_replies:
        return True
    return "title" in fields or ("number" in fields and ("body" in fields or has_replies))


def _link(fields: dict[str, Any]) -> str:
    address = text_of(fields, "html_url", "url")
    return "" if "/repos/" in address and "html_url" not in fields else address
