"""What every reader of threads gives, and noticing that an export lacks part of a thread."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from comity.offline.files.columns import listed
from comity.offline.files.source import Source

PRIVATE = "private posts were left out (--include-private reads them)"
HIDDEN = "hidden posts and notices were left out, since they are not their authors' words"


@dataclass
class Post:
    """A description or a comment. `text` is "" where only the platform spoke, as for a vote."""

    text: str
    fields: dict[str, Any]
    """The export's own fields, without any nested posts."""
    id: str = ""
    author: str = ""
    account: str = ""
    """The author's number, where an export may give that in one place and a name in another."""
    created_at: Any = ""
    bot: Any = False
    url: str = ""
    place: str = ""
    """Where it stands in its file, for errors."""
    opens: bool = False
    counted: bool = True
    """Whether the platform counts it in the thread's `size`."""
    belongs_to: str = ""
    """The id of a post of the same thread, for a comment that does not name its thread."""
    withheld: str = ""
    """`PRIVATE` or `HIDDEN`, for a post that is not read."""


@dataclass
class ThreadPart:
    """Some posts of one thread, and what is known of the thread."""

    key: Hashable
    """Equal for all parts of a thread. None if the export does not say which it is."""
    name: str = ""
    posts: list[Post] = field(default_factory=list)
    title: str = ""
    url: str = ""
    author: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    size: int = 0
    """How many posts the platform says that the whole thread has."""
    lacks_replies: bool | None = None
    """Whether the export shows that further replies must be fetched, if it says either way."""
    has_opening: bool = True
    """Whether it is of a kind that has an opening post, so that it is partial without one."""
    private: bool = False
    text_column: str = "body"
    day_first: bool | None = None


class Coverage:
    """Compares the posts that were read with the numbers that the platform stated."""

    def __init__(self) -> None:
        self._sizes: Counter[Hashable] = Counter()
        self._read: Counter[Hashable] = Counter()
        self._ids: set[tuple[Hashable, str]] = set()
        self._lacks_replies: dict[Hashable, bool] = {}

    def add(self, key: Hashable, part: ThreadPart) -> None:
        self._sizes[key] = max(self._sizes[key], part.size)
        if part.lacks_replies is not None:
            self._lacks_replies[key] = self._lacks_replies.get(key, True) and part.lacks_replies
        for post in part.posts:
            if post.counted and not (post.id and (key, post.id) in self._ids):
                self._read[key] += 1
                self._ids.add((key, post.id))

    def is_partial(self, key: Hashable) -> bool:
        return self._read[key] < self._sizes[key] or self._lacks_replies.get(key, False)


def why_left_out(post: Post, source: Source | None, in_private_thread: bool) -> str:
    """The reason for which a post of this source is not read, or ""."""
    if source and source.private:
        return "" if post.withheld == PRIVATE else post.withheld
    return PRIVATE if in_private_thread else post.withheld


def note_left_out(source: Source, counts: Mapping[str, int]) -> None:
    """Tell the user how many posts were left out for each reason."""
    for reason, count in counts.items():
        if reason and count:
            source.left_out = max(source.left_out, count)
            source.note(f"{reason}: {count:,}")


def describe_partial(names: Sequence[str]) -> str:
    """The note about threads of which only a part was read."""
    threads = "the thread" if len(names) == 1 else f"{len(names):,} threads:"
    return f"the export holds only part of {threads} {listed(names)}"
