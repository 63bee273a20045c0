"""Reading GitHub events, in the payloads from before and since October 2025, into one form."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import Any

from comity.errors import BadInput

WINDOW_SECONDS = 2
"""Events this close together can be parts of one action."""

# From this day on, an event shows its issue as it is when read, not as it was at the time.
_LIVE_ISSUES_SINCE = datetime(2025, 10, 7, tzinfo=UTC).timestamp()

Object = Mapping[str, Any]


class ActivityType(StrEnum):
    """The 24 types. Their names also order the activities within one second."""

    ADD_COLLABORATOR = "Adding collaborator to repository"
    CLOSE_ISSUE = "Closing issue"
    CLOSE_PULL = "Closing pull request"
    COMMENT_COMMIT = "Commenting commit"
    COMMENT_ISSUE = "Commenting issue"
    COMMENT_PULL = "Commenting pull request"
    COMMENT_CHANGES = "Commenting pull request changes"
    CREATE_BRANCH = "Creating branch"
    CREATE_REPOSITORY = "Creating repository"
    CREATE_TAG = "Creating tag"
    DELETE_BRANCH = "Deleting branch"
    DELETE_TAG = "Deleting tag"
    EDIT_WIKI = "Editing wiki page"
    FORK = "Forking repository"
    MAKE_PUBLIC = "Making repository public"
    OPEN_ISSUE = "Opening issue"
    OPEN_PULL = "Opening pull request"
    RELEASE = "Publishing a release"
    PUSH = "Pushing commits"
    REOPEN_ISSUE = "Reopening issue"
    REOPEN_PULL = "Reopening pull request"
    REVIEW = "Reviewing code"
    STAR = "Starring repository"
    TRANSFER_ISSUE = "Transferring issue"


# By an event's type, followed by its action or its kind of reference where that matters.
_TYPES = {
    "CommitCommentEvent": ActivityType.COMMENT_COMMIT,
    "CreateEvent branch": ActivityType.CREATE_BRANCH,
    "CreateEvent repository": ActivityType.CREATE_REPOSITORY,
    "CreateEvent tag": ActivityType.CREATE_TAG,
    "DeleteEvent branch": ActivityType.DELETE_BRANCH,
    "DeleteEvent tag": ActivityType.DELETE_TAG,
    "ForkEvent": ActivityType.FORK,
    "GollumEvent": ActivityType.EDIT_WIKI,
    "IssueCommentEvent": ActivityType.COMMENT_ISSUE,
    "IssuesEvent closed": ActivityType.CLOSE_ISSUE,
    "IssuesEvent opened": ActivityType.OPEN_ISSUE,
    "IssuesEvent reopened": ActivityType.REOPEN_ISSUE,
    "MemberEvent": ActivityType.ADD_COLLABORATOR,
    "PublicEvent": ActivityType.MAKE_PUBLIC,
    "PullRequestEvent closed": ActivityType.CLOSE_PULL,
    "PullRequestEvent merged": ActivityType.CLOSE_PULL,
    "PullRequestEvent opened": ActivityType.OPEN_PULL,
    "PullRequestEvent reopened": ActivityType.REOPEN_PULL,
    "PullRequestReviewCommentEvent": ActivityType.COMMENT_CHANGES,
    "PushEvent": ActivityType.PUSH,
    "ReleaseEvent": ActivityType.RELEASE,
    "WatchEvent": ActivityType.STAR,
}


@dataclass(slots=True, eq=False)
class Event:
    """`type` is the activity that the event would be by itself, or None if it is none."""

    id: str
    time: int
    repository: str
    type: ActivityType | None = None
    subject: object = None
    """The number of the issue or pull request, or the name of the tag."""
    state: object = None
    """The issue's or pull request's when the event happened (or `merged`), or the review's."""
    identity: object = None
    """Set where GitHub can report one action twice: equal for the repeats."""


def read_events(objects: Iterable[Object]) -> list[Event]:
    """The distinct events that name a repository, oldest first.

    Unknown types and actions are kept, without a type. `BadInput` names a malformed field.
    """
    events: dict[object, Event] = {}
    for index, source in enumerate(objects):
        try:
            event = _read_event(source)
        except BadInput as error:
            raise BadInput(f"events[{index}]{error.message}") from None
        if event is not None:
            events.setdefault(event.id or index, event)
    # Comparing lengths first orders ids as numbers, and still orders those that are not.
    return sorted(events.values(), key=lambda event: (event.time, len(event.id), event.id))


def _read_event(source: Object) -> Event | None:
    if not isinstance(source, dict):
        raise BadInput(": must be an object")
    kind = source.get("type")
    if not isinstance(kind, str):
        raise BadInput(".type: must be the type of a GitHub event, such as PushEvent")
    time = _seconds(source.get("created_at"), "created_at")
    repository = _field(source, "repo", "name")
    if not repository:
        return None
    if not isinstance(repository, str):
        raise BadInput(".repo.name: must be a string")
    event = Event(str(_field(source, "id") or ""), time, repository, _TYPES.get(kind))
    _read_payload(event, kind, partial(_field, source, "payload"))
    return event


def _read_payload(event: Event, kind: str, field: Callable[..., Any]) -> None:
    """Fill in what `field` finds in the payload of an event of this kind."""
    is_live = event.time >= _LIVE_ISSUES_SINCE
    match kind:
        case "CreateEvent" | "DeleteEvent":
            event.type = _TYPES.get(f"{kind} {field('ref_type')}")
            event.subject = field("ref")
        case "ReleaseEvent":
            event.subject = field("release", "tag_name")
            event.identity = field("release", "node_id") or event.subject
        case "IssuesEvent":
            action = field("action")
            event.type = _TYPES.get(f"{kind} {action}")
            event.subject = field("issue", "number")
            event.state = "closed" if is_live and action == "closed" else field("issue", "state")
            if action != "opened":
                event.identity = event.subject
            elif not is_live and (field("issue", "comments") or field("issue", "closed_at")):
                # An issue that is opened with comments or a closing date came from elsewhere.
                event.type = ActivityType.TRANSFER_ISSUE
        case "IssueCommentEvent":
            url = str(field("issue", "html_url"))
            # An owner or a repository may itself be called "pull".
            if "/pull/" in url and url.split("/")[-2] != "issues":
                event.type = ActivityType.COMMENT_PULL
            event.subject, event.state = field("issue", "number"), field("issue", "state")
            if is_live:
                closed_at = field("issue", "closed_at")
                closed = _seconds(closed_at, "payload.issue.closed_at") if closed_at else math.inf
                event.state = "closed" if closed <= event.time + WINDOW_SECONDS else "open"
        case "PullRequestEvent":
            event.type = _TYPES.get(f"{kind} {field('action')}")
            event.subject = field("pull_request", "number") or field("number")
            if event.type is ActivityType.CLOSE_PULL:
                merged = field("action") == "merged" or field("pull_request", "merged")
                event.state = "merged" if merged else field("pull_request", "state") or "closed"
                event.identity = event.subject
        case "PullRequestReviewEvent" if field("action") in (None, "created"):
            event.type = ActivityType.REVIEW
            event.state, event.identity = field("review", "state"), field("review", "node_id")


def _field(value: Any, *path: str) -> Any:
    """The string, number or None at a path of keys."""
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            raise BadInput(f".{'.'.join(path[:depth])}: must be an object")
        if (value := value.get(key)) is None:
            return None
    if isinstance(value, (dict, list)):
        raise BadInput(f".{'.'.join(path)}: must be a string or a number")
    return value


def _seconds(value: Any, field: str) -> int:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise BadInput(f".{field}: must be a time such as 2026-01-31T12:00:00Z") from None
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
