"""Finding the post in a GitLab event."""

import re

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from comity.api.validation import validate
from comity.integrations.webhooks.posts import Post, SkipReason, Source

# The names that GitLab gives to the users behind access tokens and service accounts, and its own.
_BOT_NAME = re.compile(
    r"(project|group)_\d+_bot(\d*|_\w+)|service_account_\w+|(support|alert)-bot", re.IGNORECASE
)


class _User(BaseModel):
    id: int | None = None
    username: str | None = None


class _Note(BaseModel):
    id: int
    noteable_type: str
    note: str | None = None
    action: str | None = None
    author_id: int | None = None
    system: bool | None = None
    url: str | None = None
    updated_at: str | None = None


class _Project(BaseModel):
    path_with_namespace: str


class _Thread(BaseModel):
    iid: int | None = None


class _Event(BaseModel):
    object_attributes: _Note
    project: _Project
    user: _User | None = None
    event_type: str | None = None
    issue: _Thread | None = None
    merge_request: _Thread | None = None


def read_gitlab(payload: object) -> Post | SkipReason:
    """Only notes, which are GitLab's comments, are read."""
    if isinstance(payload, dict) and payload.get("object_kind") != "note":
        return "ignored_event"
    fields = validate(_Event, payload)
    note, sender = fields.object_attributes, fields.user or _User()
    if note.action not in (None, "create", "update"):
        return "ignored_action"
    # The payload names only the user who acted, who may be editing someone else's note.
    by_another = None not in (sender.id, note.author_id) and sender.id != note.author_id
    author = None if by_another else sender.username
    thread = fields.merge_request or fields.issue
    source: Source = {
        "platform": "gitlab",
        "event": fields.event_type or "note",
        "action": "edited" if note.action == "update" else "created",
        "repository": fields.project.path_with_namespace,
        "thread": to_snake(note.noteable_type),
        "number": thread.iid if thread else None,
        "id": note.id,
        "url": note.url,
        "author": author,
        "sender": sender.username,
        "updated_at": note.updated_at,
    }
    return Post(source, {"body": note.note}, bool(note.system or _BOT_NAME.fullmatch(author or "")))
