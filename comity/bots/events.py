"""Reading GitHub events, in the payloads from before and since October 2025, into one form."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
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
    repository = _object(source, "repo").get("name")
    if not repository:
        return None
    if not isinstance(repository, str):
        raise BadInput(".repo.name: must be a string")
    event = Event(str(_scalar(source, "id") or ""), time, repository, _PLAIN.get(kind))
    if reader := _READERS.get(kind):
        payload = _object(source, "payload")
        try:
            reader(event, payload)
        except BadInput as error:
            raise BadInput(f".payload{error.message}") from None
    return event


def _read_creation(event: Event, payload: Object) -> None:
    event.type = _CREATIONS.get(_scalar(payload, "ref_type"))
    event.subject = payload.get("ref")


def _read_deletion(event: Event, payload: Object) -> None:
    event.type = _DELETIONS.get(_scalar(payload, "ref_type"))


def _read_release(event: Event, payload: Object) -> None:
    event.type = ActivityType.RELEASE
    event.subject = _scalar(payload, "release", "tag_name")
    event.identity = _scalar(payload, "release", "node_id") or event.subject


def _read_issue(event: Event, payload: Object) -> None:
    issue, action = _object(payload, "issue"), _scalar(payload, "action")
    is_live = event.time >= _LIVE_ISSUES_SINCE
    event.type = _ISSUE_ACTIONS.get(action)
    event.subject = _scalar(payload, "issue", "number")
    event.state = "closed" if is_live and action == "closed" else issue.get("state")
    if action != "opened":
        event.identity = event.subject
    elif not is_live and (issue.get("comments") or issue.get("closed_at")):
        # An issue that is opened with comments or a closing date came from another repository.
        event.type = ActivityType.TRANSFER_ISSUE


def _read_comment(event: Event, payload: Object) -> None:
    issue = _object(payload, "issue")
    url = str(_scalar(payload, "issue", "html_url"))
    # An owner or a repository may itself be called "pull".
    on_pull = "/pull/" in url and url.split("/")[-2] != "issues"
    event.type = ActivityType.COMMENT_PULL if on_pull else ActivityType.COMMENT_ISSUE
    event.subject = issue.get("number")
    event.state = issue.get("state")
    if event.time >= _LIVE_ISSUES_SINCE:
        closed_at = issue.get("closed_at")
        closed = closed_at and _seconds(closed_at, "issue.closed_at") <= event.time + WINDOW_SECONDS
        event.state = "closed" if closed else "open"


def _read_pull(event: Event, payload: Object) -> None:
    pull, action = _object(payload, "pull_request"), _scalar(payload, "action")
    event.type = _PULL_ACTIONS.get(action)
    event.subject = _scalar(payload, "pull_request", "number") or _scalar(payload, "number")
    if event.type is ActivityType.CLOSE_PULL:
        merged = action == "merged" or pull.get("merged")
        event.state = "merged" if merged else pull.get("state", "closed")
        event.identity = event.subject


def _read_review(event: Event, payload: Object) -> None:
    if payload.get("action", "created") == "created":
        event.type = ActivityType.REVIEW
        event.state = _scalar(payload, "review", "state")
        event.identity = _scalar(payload, "review", "node_id")


def _object(parent: Object, key: str) -> Object:
    value = parent.get(key)
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise BadInput(f".{key}: must be an object")
    return value


def _scalar(parent: Object, *path: str) -> Any:
    """The string, number or None that is one or two keys below `parent`."""
    value = (_object(parent, path[0]) if len(path) > 1 else parent).get(path[-1])
    if isinstance(value, dict | list):
        raise BadInput(f".{'.'.join(path)}: must be a string or a number")
    return value


def _seconds(value: Any, field: str) -> int:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise BadInput(f".{field}: must be a time such as 2026-01-31T12:00:00Z") from None
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


_PLAIN = {
    "CommitCommentEvent": ActivityType.COMMENT_COMMIT,
    "ForkEvent": ActivityType.FORK,
    "GollumEvent": ActivityType.EDIT_WIKI,
    "MemberEvent": ActivityType.ADD_COLLABORATOR,
    "PublicEvent": ActivityType.MAKE_PUBLIC,
    "PullRequestReviewCommentEvent": ActivityType.COMMENT_CHANGES,
    "PushEvent": ActivityType.PUSH,
    "WatchEvent": ActivityType.STAR,
}
_READERS: dict[str, Callable[[Event, Object], None]] = {
    "CreateEvent": _read_creation,
    "DeleteEvent": _read_deletion,
    "IssueCommentEvent": _read_comment,
    "IssuesEvent": _read_issue,
    "PullRequestEvent": _read_pull,
    "PullRequestReviewEvent": _read_review,
    "ReleaseEvent": _read_release,
}
_CREATIONS = {
    "repository": ActivityType.CREATE_REPOSITORY,
    "branch": ActivityType.CREATE_BRANCH,
    "tag": ActivityType.CREATE_TAG,
}
_DELETIONS = {"branch": ActivityType.DELETE_BRANCH, "tag": ActivityType.DELETE_TAG}
_ISSUE_ACTIONS = {
    "opened": ActivityType.OPEN_ISSUE,
    "closed": ActivityType.CLOSE_ISSUE,
    "reopened": ActivityType.REOPEN_ISSUE,
}
_PULL_ACTIONS = {
    "opened": ActivityType.OPEN_PULL,
    "closed": ActivityType.CLOSE_PULL,
    "merged": ActivityType.CLOSE_PULL,
    "reopened": ActivityType.REOPEN_PULL,
}
