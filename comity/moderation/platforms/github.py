"""Finding the post in a GitHub event."""

from typing import Any

from pydantic import BaseModel, Field

from comity.api.validation import validate
from comity.bots.known import is_known_bot
from comity.errors import BadInput
from comity.moderation.posts import Action, Post, SkipReason, Source

REPOSITORY_NAME = r"\w[\w.-]*/[\w.-]*[\w-][\w.-]*"
"""It becomes part of an API path when a label is set, so it cannot be `owner/..`."""

# For each event: the payload's key for what was written, and for the thread that holds it.
_EVENTS = {
    "issues": ("issue", "issue"),
    "issue_comment": ("comment", "issue"),
    "pull_request": ("pull_request", "pull_request"),
    "pull_request_review": ("review", "pull_request"),
    "pull_request_review_comment": ("comment", "pull_request"),
    "discussion": ("discussion", "discussion"),
    "discussion_comment": ("comment", "discussion"),
    "commit_comment": ("comment", "commit"),
}
_ACTIONS: dict[str, Action] = {
    "opened": "created",
    "created": "created",
    "submitted": "created",
    "edited": "edited",
    "deleted": "deleted",
}


class _User(BaseModel):
    login: str | None = None
    type: str | None = None


class _Item(BaseModel):
    id: int
    number: int | None = None
    title: str | None = None
    body: str | None = None
    user: _User | None = None
    html_url: str | None = None
    updated_at: str | None = None
    submitted_at: str | None = None
    pull_request: Any = None


class _Repository(BaseModel):
    full_name: str = Field(pattern=f"^{REPOSITORY_NAME}$")


class _Action(BaseModel):
    action: str | None = None


class _Event(BaseModel):
    repository: _Repository
    sender: _User | None = None
    issue: _Item | None = None
    pull_request: _Item | None = None
    discussion: _Item | None = None
    review: _Item | None = None
    comment: _Item | None = None


def read_github(event: str, payload: object) -> Post | SkipReason:
    """`event` is the header `X-GitHub-Event`."""
    if event not in _EVENTS:
        return "ignored_event"
    action = _ACTIONS.get(validate(_Action, payload).action or "")
    if action is None:
        return "ignored_action"
    fields = validate(_Event, payload)
    written_key, thread_key = _EVENTS[event]
    written: _Item | None = getattr(fields, written_key)
    if written is None:
        raise BadInput(f"{written_key} is missing; every {event} event has it")
    thread: _Item | None = getattr(fields, thread_key, None)
    author = written.user or _User()
    source: Source = {
        "platform": "github",
        "event": event,
        "action": action,
        "repository": fields.repository.full_name,
        # A comment under a pull request arrives as one on an issue.
        "thread": "pull_request" if thread and thread.pull_request else thread_key,
        "number": thread.number if thread else None,
        "id": written.id,
        "url": written.html_url,
        "author": author.login,
        "sender": fields.sender.login if fields.sender else None,
        "updated_at": written.updated_at or written.submitted_at,
    }
    login = (author.login or "").casefold()
    by_bot = author.type == "Bot" or is_known_bot(login, on_github=True)
    return Post(source, {"title": written.title, "body": written.body}, by_bot)
