"""What every reader of threads gives, and noticing that an export lacks part of a thread."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from comity.offline.files.columns import listed
from comity.offline.files.source import Source

PRIVATE = "private posts were left out (--include-private reads them)"
_HIDDEN = "hidden posts and notices were left out, since they are not their authors' words"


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
    day_first: bool | None = None
    bot: Any = False
    url: str = ""
    place: str = ""
    """Where it stands in its file, for errors."""
    opens: bool = False
    counted: bool = True
    """Whether the platform counts it in the thread's `size`."""
    belongs_to: str = ""
    """The id of a post of the same thread, for a comment that does not name its thread."""
    private: bool = False
    hidden: bool = False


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
    source: Source | None = None
    """None if it was fetched."""

    def readable(self, *, in_private_thread: bool) -> Iterator[Post]:
        """The posts that may be read. The others are counted in their source's `left_out`."""
        for post in self.posts:
            # Where only the platform spoke, there is nothing to read or to count.
            if self.has_opening and not (post.text or post.opens):
                continue
            if self.source and (in_private_thread or post.private) and not self.source.private:
                self.source.left_out[PRIVATE] += 1
            elif self.source and post.hidden:
                self.source.left_out[_HIDDEN] += 1
                if post.opens:  # Its title is still shown.
                    yield replace(post, text="")
            else:
                yield post


class Coverage:
    """Compares the posts that were read of one thread with the number that the platform stated."""

    def __init__(self, *parts: ThreadPart) -> None:
        self.name = ""
        self._size = 0
        self._ids: set[object] = set()
        self._lacks_replies: set[bool | None] = set()
        for part in parts:
            self.add(part)

    def add(self, part: ThreadPart) -> None:
        # The part that has the title knows the thread's proper name.
        self.name = (part.title and part.name) or self.name or part.name
        self._size = max(self._size, part.size)
        self._lacks_replies.add(part.lacks_replies)
        self._ids.update(post.id or object() for post in part.posts if post.counted)

    @property
    def is_partial(self) -> bool:
        return len(self._ids) < self._size or self._lacks_replies - {None} == {True}


def describe_partial(names: Sequence[str]) -> str:
    """The note about threads of which only a part was read."""
    threads = "the thread" if len(names) == 1 else f"{len(names):,} threads:"
    return f"the export holds only part of {threads} {listed(names)}"
