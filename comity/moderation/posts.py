"""What a delivery is about, in terms common to the platforms."""

from dataclasses import dataclass
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

SkipReason = Literal[
    "ignored_event", "ignored_action", "bot", "ignored_author", "exempt_role", "no_text"
]
Action = Literal["created", "edited", "deleted"]


class Source(TypedDict):
    """Where a post is. `sender` made the change, and in an edit need not be the `author`.

    `number` is that of the issue, pull request, merge request or discussion, if there is one.
    `role` is the author's `author_association` on GitHub. The optional keys are absent when the
    delivery does not tell them.
    """

    platform: Literal["github", "gitlab"]
    event: str
    action: Action
    repository: str
    thread: str
    number: int | None
    id: int
    url: str | None
    author: str | None
    sender: str | None
    updated_at: str | None
    repository_id: NotRequired[int]
    visibility: NotRequired[Literal["public", "private", "confidential"]]
    role: NotRequired[str]
    node_id: NotRequired[str]
    thread_node_id: NotRequired[str]


@dataclass(frozen=True)
class Post:
    """Something just written, edited or deleted. `texts` has a `body`, and perhaps a `title`.

    `replaced` is the body from before an edit, if the platform gives it.
    """

    source: Source
    texts: dict[str, str | None]
    by_bot: bool
    replaced: str | None = None

    @property
    def written(self) -> dict[str, str]:
        """The texts that are neither null nor blank."""
        return {field: text for field, text in self.texts.items() if text and not text.isspace()}


@dataclass(frozen=True)
class RepositoryChange:
    """A repository has a new name, owner or visibility, or is gone. `source` has its own keys."""

    source: dict[str, Any]
    former_name: str | None
    deleted: bool


@dataclass(frozen=True)
class Transfer:
    """A thread has moved. `destination` has those keys of its `source` that are now different."""

    source: Source
    destination: dict[str, Any]


Delivery = Post | RepositoryChange | Transfer


def known(**fields: Any) -> Any:
    """The fields that have a value, for the optional keys of a `Source`."""
    return {name: value for name, value in fields.items() if value is not None}
