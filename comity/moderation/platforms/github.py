"""Finding the post in a GitHub event."""

from typing import Any

from pydantic import AliasPath, BaseModel, Field

from comity.api.validation import validate
from comity.bots.known import is_known_bot
from comity.errors import BadInput
from comity.moderation import posts
from comity.moderation.posts import Action, Delivery, Post, SkipReason, Source, known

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
    "transferred": "edited",
}
_REPOSITORY_ACTIONS = {"renamed", "transferred", "deleted", "privatized", "publicized"}


class _User(BaseModel):
    login: str | None = None
    type: str | None = None


class _Item(BaseModel):
    id: int
    node_id: str | None = None
    author_association: str | None = None
    number: int | None = None
    title: str | None = None
    body: str | None = None
    user: _User | None = None
    html_url: str | None = None
    updated_at: str | None = None
    submitted_at: str | None = None
    pull_request: Any = None


class _Repository(BaseModel):
    id: int | None = Field(default=None, ge=0, lt=2**63)
    full_name: str = Field(pattern=f"^{REPOSITORY_NAME}$")
    private: bool | None = None

    def fields(self) -> dict[str, Any]:
        """What a post's `source` says of its repository."""
        visibility = {True: "private", False: "public", None: None}[self.private]
        return known(repository=self.full_name, repository_id=self.id, visibility=visibility)


class _Changes(BaseModel):
    """What an edit replaced, what a repository was called, or where a thread went."""

    title: Any = None
    base: Any = None
    body: str | None = Field(None, validation_alias=AliasPath("body", "from"))
    name: str | None = Field(None, validation_alias=AliasPath("repository", "name", "from"))
    owner: dict[str, _User] = Field({}, validation_alias=AliasPath("owner", "from"))
    new_repository: _Repository | None = None
    new_issue: _Item | None = None
    new_discussion: _Item | None = None


class _Event(BaseModel):
    repository: _Repository
    changes: _Changes | None = None
    sender: _User | None = None
    issue: _Item | None = None
    pull_request: _Item | None = None
    discussion: _Item | None = None
    review: _Item | None = None
    comment: _Item | None = None


def read_github(event: str | None, payload: object) -> Delivery | SkipReason:
    """`event` is the header `X-GitHub-Event`."""
    if event is None:
        raise BadInput("the header X-GitHub-Event is missing")
    if event not in (*_EVENTS, "repository"):
        return "ignored_event"
    action = str(payload.get("action")) if isinstance(payload, dict) else ""
    if action not in (_REPOSITORY_ACTIONS if event == "repository" else _ACTIONS):
        return "ignored_action"
    fields = validate(_Event, payload)
    changes = fields.changes or _Changes.model_validate({})
    if event == "repository":
        return _read_repository(fields.repository, changes, deleted=action == "deleted")
    if changes.base and changes.title is None and changes.body is None:
        return "ignored_action"  # A pull request's new base branch is an edit too.
    post = _read_post(event, _ACTIONS[action], fields, changes.body)
    if action != "transferred":
        return post
    thread = changes.new_issue or changes.new_discussion
    if thread is None or changes.new_repository is None:
        raise BadInput("changes does not say where the thread went")
    place = {"number": thread.number, "thread_node_id": thread.node_id}
    return posts.Transfer(post.source, changes.new_repository.fields() | place)


def _read_repository(repository: _Repository, changes: _Changes, deleted: bool) -> Delivery:
    owner, name = repository.full_name.split("/")
    former_owner = next((user.login for user in changes.owner.values()), None)
    former_name = f"{former_owner or owner}/{changes.name or name}"
    source = {"platform": "github", **repository.fields()}
    return posts.RepositoryChange(source, former_name, deleted)


def _read_post(event: str, action: Action, fields: _Event, replaced: str | None) -> Post:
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
        **known(**fields.repository.fields(), role=written.author_association),
        **known(node_id=written.node_id, thread_node_id=thread and thread.node_id),
    }
    by_bot = author.type == "Bot" or is_known_bot(author.login, on_github=True)
    return Post(source, {"title": written.title, "body": written.body}, by_bot, replaced)
