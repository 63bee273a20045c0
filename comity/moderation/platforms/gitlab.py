"""Finding the post in a GitLab event."""

import re
from typing import Any

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_snake

from comity.api.validation import validate
from comity.bots.known import is_known_bot
from comity.moderation.posts import Action, Post, SkipReason, Source, known

# The events of a thread's own title and description, and the kind of thread. A task is an issue.
_THREAD_EVENTS = {"issue": "issue", "work_item": "issue", "merge_request": "merge_request"}
_PUBLIC = 20
# An epic belongs to a group and has no project, so only its link says where it is.
_GROUP_IN_LINK = re.compile(r"https?://[^/]+/(.+?)/-/")
# Test deliveries, and the notes of older GitLabs, have no action.
_ACTIONS: dict[str | None, Action] = {
    None: "created",
    "create": "created",
    "open": "created",
    "update": "edited",
}


class _User(BaseModel):
    id: int | None = None
    username: str | None = None


class _Thread(BaseModel):
    iid: int | None = None
    confidential: bool | None = None


class _Written(_Thread):
    """A note, which is GitLab's comment, or the opening of an issue or merge request."""

    id: int
    action: str | None = None
    author_id: int | None = None
    url: str | None = None
    updated_at: str | None = None
    title: str | None = None
    description: str | None = None
    note: str | None = None
    noteable_type: str = ""
    internal: bool | None = None
    system: bool | None = None


class _Project(BaseModel):
    id: int | None = Field(default=None, ge=0, lt=2**63)
    path_with_namespace: str
    visibility_level: int | None = None


class _Event(BaseModel):
    object_kind: str
    object_attributes: _Written
    event_type: str | None = None
    project: _Project | None = None
    issue: _Thread | None = None
    merge_request: _Thread | None = None
    user: _User | None = None
    changes: dict[str, Any] | None = None


def read_gitlab(payload: object) -> Post | SkipReason:
    """Reads notes, and the texts of issues and merge requests."""
    if not isinstance(payload, dict) or payload.get("object_kind") not in ("note", *_THREAD_EVENTS):
        return "ignored_event"
    event = validate(_Event, payload)
    written, sender = event.object_attributes, event.user or _User()
    if written.action not in _ACTIONS:
        return "ignored_action"
    if event.object_kind == "note":
        kind, texts = to_snake(written.noteable_type), {"body": written.note}
        thread = event.merge_request or event.issue or _Thread()
    else:
        # A new label, assignee or commit is an update too.
        changes = event.changes
        same_text = changes is not None and changes.keys().isdisjoint({"title", "description"})
        if written.action == "update" and same_text:
            return "ignored_action"
        kind, thread = _THREAD_EVENTS[event.object_kind], written
        texts = {"title": written.title, "body": written.description}
    # The payload names only the user who acted, who may be editing someone else's text.
    by_another = None not in (sender.id, written.author_id) and sender.id != written.author_id
    author = None if by_another else sender.username
    group = _GROUP_IN_LINK.match(written.url or "")
    project = event.project or _Project(path_with_namespace=group[1] if group else "groups")
    source: Source = {
        "platform": "gitlab",
        "event": event.event_type or event.object_kind,
        "action": _ACTIONS[written.action],
        "repository": project.path_with_namespace,
        "thread": kind,
        "number": thread.iid,
        "id": written.id,
        "url": written.url,
        "author": author,
        "sender": sender.username,
        "updated_at": written.updated_at,
        **known(repository_id=project.id, visibility=_visibility(event, thread, project)),
    }
    return Post(source, texts, written.system or is_known_bot(author))


def _visibility(event: _Event, thread: _Thread, project: _Project) -> str | None:
    written = event.object_attributes
    marks = (written.confidential, written.internal, thread.confidential)
    if any(marks) or (event.event_type or "").startswith("confidential_"):
        return "confidential"
    if project.visibility_level is None:
        return None
    return "public" if project.visibility_level == _PUBLIC else "private"
