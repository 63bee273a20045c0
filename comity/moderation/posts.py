"""What a delivery is about, in terms common to the platforms."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

SkipReason = Literal["ignored_event", "ignored_action", "bot", "ignored_author", "no_text"]
Action = Literal["created", "edited", "deleted"]


class Source(TypedDict):
    """Where a post is. `sender` made the change, and in an edit need not be the `author`.

    `number` is that of the issue, pull request, merge request or discussion, if there is one.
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


@dataclass(frozen=True)
class Post:
    """Something just written, edited or deleted. `texts` has a `body`, and perhaps a `title`."""

    source: Source
    texts: dict[str, str | None]
    by_bot: bool

    @property
    def written(self) -> dict[str, str]:
        """The texts that are neither null nor blank."""
        return {field: text for field, text in self.texts.items() if text and not text.isspace()}
