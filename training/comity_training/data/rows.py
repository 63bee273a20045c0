"""The one shape that every labelled text takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from comity.text.offsets import Span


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
    categories: Mapping[str, float] = field(default_factory=dict, hash=False)
    """From 0 to 1, for each category of abuse that the row's label says something about."""
