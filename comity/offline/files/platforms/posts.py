"""What every platform's reader gives, and noticing that an export lacks part of a thread."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from comity.offline.files.columns import listed


@dataclass(frozen=True)
class Post:
    """A description or a comment. `text` is "" where only the platform spoke, as for a vote."""

    text: str
    fields: dict[str, Any]
    """The export's own fields, without any nested posts."""
    id: str = ""
    author: str = ""
    account: str = ""
    """The author's number, where an export may give that in one place and a name in another."""
    created_at: str = ""
    bot: bool = False
    opens: bool = False
    counted: bool = True
    """Whether the platform counts it in the thread's `size`."""
    belongs_to: str = ""
    """The id of a post of the same thread, for a comment that does not name its thread."""


@dataclass(frozen=True)
class ThreadPart:
    """Some posts of one thread, and what is known of the thread."""

    key: Hashable
    """Equal for all parts of a thread. None if the export does not say which it is."""
    name: str = ""
    posts: list[Post] = field(default_factory=list)
    title: str = ""
    url: str = ""
    size: int = 0
    """How many posts the platform says that the whole thread has."""
    lacks_replies: bool = False
    """Whether it was exported without the option that adds them."""
    text_column: str = "body"


class Coverage:
    """Compares the posts that were read with the numbers that the platform stated."""

    def __init__(self) -> None:
        self._sizes: dict[Hashable, int] = {}
        self._read: Counter[Hashable] = Counter()
        self._ids: set[tuple[Hashable, str]] = set()
        self._lacks_replies: dict[Hashable, bool] = {}

    def add(self, key: Hashable, part: ThreadPart) -> None:
        self._sizes[key] = max(self._sizes.get(key, 0), part.size)
        if part.title:
            self._lacks_replies[key] = self._lacks_replies.get(key, True) and part.lacks_replies
        for post in part.posts:
            if post.counted and not (post.id and (key, post.id) in self._ids):
                self._read[key] += 1
                self._ids.add((key, post.id))

    def is_partial(self, key: Hashable) -> bool:
        return self._read[key] < self._sizes[key] or self._lacks_replies.get(key, False)


def describe_partial(names: Sequence[str]) -> str:
    """The note about threads of which only a part was read."""
    threads = "the thread" if len(names) == 1 else f"{len(names):,} threads:"
    return f"the export holds only part of {threads} {listed(names)}"


def string_at(fields: Mapping[str, Any], *names: str) -> str:
    """The first of the named fields that holds a string or a whole number, as a string."""
    values = (fields.get(name) for name in names)
    return next((str(value) for value in values if type(value) in (str, int) and value != ""), "")


def count_at(fields: Mapping[str, Any], name: str) -> int:
    """A field that should hold a count; 0 if it holds anything else."""
    return value if isinstance(value := fields.get(name), int) else 0


def object_at(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The first of the named fields that holds an object, or an empty one."""
    return next((value for name in names if isinstance(value := fields.get(name), dict)), {})


def objects_at(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    """The objects in a field that should hold a list of them."""
    items = fields.get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
