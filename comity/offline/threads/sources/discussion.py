"""A thread as it was found, with what a report or a labelling sheet needs besides its messages."""

import unicodedata
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from comity.api.threads import Message, Thread
from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.threads.sources.times import read_time
from comity.threads.model import LABELS, Label


class Discussion(Thread):
    """`links` has each message's address or "", and `judgements` any labels as written.

    `partial` says that the source shows that it lacks some of the thread's messages.
    """

    id: str
    title: str = ""
    url: str = ""
    links: list[str]
    judgements: dict[Label, list[str]]
    partial: bool = False


@dataclass
class ThreadBuilder:
    """A thread whose parts may still be arriving, in any order and from several files."""

    id: str
    title: str = ""
    url: str = ""
    author: str | None = None
    partial: bool = False
    expects_opening: bool = False
    """Whether it is of a kind that has an opening message, so that it is partial without one."""
    stated_replies: int = 0
    has_next_page: dict[Hashable, bool] = field(default_factory=dict)
    """For each paged list in the thread, what the last page that was read said."""
    _opening: list[tuple[Message, str]] = field(default_factory=list)
    _replies: dict[Hashable, tuple[Message, str]] = field(default_factory=dict)
    _judgements: dict[Label, list[str]] = field(default_factory=dict)

    def open(self, message: Message, title: str, url: str = "") -> None:
        """Set the opening message. The title is read as its first line."""
        text = "\n\n".join(filter(None, (title, message.text)))
        self._opening = [(message.model_copy(update={"text": text}), url)]
        self.title, self.url, self.author = title, url or self.url, message.author

    def add(self, message: Message, url: str = "", identity: Hashable = None) -> None:
        """Add a message; it replaces an earlier copy of the same `identity`."""
        self._replies[identity or object()] = (message, url)

    def add_labels(self, fields: Mapping[str, Any]) -> None:
        """Note the labels that are filled in among `fields`."""
        for label in LABELS:
            if fields.get(label) is not None and (written := str(fields[label]).strip()):
                self._judgements.setdefault(label, []).append(written)

    def finish(self) -> Discussion:
        """The thread so far."""
        posts = [*self._opening, *self._replies.values()]
        return Discussion(
            id=self.id,
            title=self.title,
            url=self.url,
            author=self.author and composed(self.author),
            messages=[message for message, _ in posts],
            links=[url for _, url in posts],
            judgements=self._judgements,
            partial=self.partial
            or (self.expects_opening and not self._opening)
            or len(self._replies) < self.stated_replies
            or any(self.has_next_page.values()),
        )


class ThreadCollector:
    """All threads being read, in the order in which they first appear."""

    def __init__(self) -> None:
        self._builders: dict[Hashable, ThreadBuilder] = {}

    def get(self, key: Hashable, id: str = "") -> ThreadBuilder:
        """The thread known as `key`, begun now if it is new. A key of None is always new."""
        key = object() if key is None else key
        if key not in self._builders:
            self._builders[key] = ThreadBuilder(id or str(len(self._builders) + 1))
        return self._builders[key]

    def finish(self) -> list[Discussion]:
        """Every thread."""
        return [builder.finish() for builder in self._builders.values()]


def message_of(fields: Mapping[str, Any], place: str, day_first: bool | None = None) -> Message:
    """Validate one message. `place` says where it stands, for the error."""
    if len(text_of(fields, "text")) > limits.MAX_TEXT_CHARACTERS:
        raise BadInput(f"{place}: its text is {limits.over(limits.MAX_TEXT_CHARACTERS)}")
    if author := text_of(fields, "author"):
        fields = {**fields, "author": composed(author)}
    if isinstance(written := fields.get("created_at"), str):
        try:
            fields = {**fields, "created_at": read_time(written.strip(), day_first)}
        except ValueError as error:
            raise BadInput(f"{place}: {error}") from None
    try:
        return Message.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("created_at",):
            raise BadInput(
                f"{place}: the time {str(first['input'])[:40]!r} is not understood; "
                "write it as in 2026-03-31T14:05:00Z"
            ) from None
        raise BadInput(": ".join(map(str, (place, *first["loc"], first["msg"])))) from None


def composed(name: str) -> str:
    """A name in Unicode's NFC form: "é" may be saved as one character or, on macOS, as two."""
    return unicodedata.normalize("NFC", name)


def text_of(fields: Mapping[str, Any], *names: str) -> str:
    """The first of the named fields that holds text, or ""."""
    return next((v for name in names if isinstance(v := fields.get(name), str) and v), "")
