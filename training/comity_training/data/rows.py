"""The one shape that every labelled text takes."""

from dataclasses import dataclass

from comity.text.masking import Span


@dataclass(frozen=True)
class Row:
    """A labelled text. `label` is 1 for the set's positive class."""

    source: str
    key: str
    """What decides its fold: rows with one key stay together."""
    text: str
    label: int
    comment_id: str = ""
    """Unique across sets, so that the same comment is recognised in two of them."""
    thread: str = ""
    kind: str = ""
    """The kind of incivility or the tone feature, where the set has one."""
    spans: tuple[Span, ...] = ()
