"""Which threads need a maintainer's attention, and which first."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from comity.api.languages import NO_PROSE, PARTLY_UNSUPPORTED, QUOTED_ABUSE, UNSUPPORTED
from comity.api.texts import worst_first
from comity.offline.threads.sources.discussion import Discussion
from comity.threads.answers import VERDICTS

TROUBLES = ("not_constructive", "not_inclusive", "likely")


class Assessed(NamedTuple):
    """A thread and its `ThreadResult`."""

    thread: Discussion
    result: Any

    @property
    def verdicts(self) -> dict[str, Any]:
        """The three scores with their labels, by name. There are none if nothing was read."""
        return {name: self.result[name] for name in VERDICTS if self.result["assessed"]}

    @property
    def posts(self) -> dict[int, Any]:
        """The results of people's messages by their index, and that of the title at -1."""
        found = {-1: self.result.get("title", {}), **dict(enumerate(self.result["messages"]))}
        return {index: post for index, post in found.items() if "analysis" in post}

    @property
    def messages(self) -> int:
        """How many messages people wrote."""
        return len(self.posts.keys() - {-1})

    @property
    def flagged(self) -> int:
        """How many of them were flagged. A flagged title counts if no message does."""
        messages = (post for index, post in self.posts.items() if index >= 0)
        return sum(post["analysis"]["flagged"] for post in messages) or int(self.result["flagged"])

    @property
    def message_warnings(self) -> Counter[str]:
        """How many messages have each warning, other than that of having no prose."""
        found = (w for post in self.posts.values() for w in post["analysis"]["warnings"])
        return Counter(warning for warning in found if warning != NO_PROSE)

    @property
    def has_unread_text(self) -> bool:
        """Whether anyone wrote in a language that no model covers."""
        return bool(self.message_warnings.keys() & {UNSUPPORTED, PARTLY_UNSUPPORTED})

    @property
    def findings(self) -> set[str]:
        """What calls for attention: a flag, quoted abuse, or a troubling label."""
        labels = {verdict["label"] for verdict in self.verdicts.values()} & set(TROUBLES)
        return labels | {
            *["flagged"][: self.flagged],
            *self.message_warnings.keys() & {QUOTED_ABUSE},
        }


def most_troubled_first(threads: Iterable[Assessed]) -> list[Assessed]:
    """Flagged threads lead, by their worst message. Other findings and unread text follow."""

    def rank(each: Assessed) -> tuple[Any, ...]:
        unread = not each.has_unread_text, not each.result["assessed"]
        group = () if each.flagged else (not each.findings, *unread)
        return group, worst_first(each.result), each.result["constructive"]["score"]

    return sorted(threads, key=rank)
