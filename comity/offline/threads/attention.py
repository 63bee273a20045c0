"""Which threads need a maintainer's attention, and which first."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from comity.api.threads import MessageResult, ThreadResult
from comity.offline.threads.sources.discussion import Discussion
from comity.threads.answers import VERDICTS
from comity.threads.scores import flags

TROUBLES = ("not_constructive", "not_inclusive", "likely")
PARTIAL = "partial_thread"
"""The warning for a thread of which the source lacks some messages."""


class Assessed(NamedTuple):
    """A thread and its answer."""

    thread: Discussion
    result: ThreadResult

    @property
    def verdicts(self) -> dict[str, Any]:
        """The three scores with their labels, by name."""
        return {name: cast(dict[str, Any], self.result)[name] for name in VERDICTS}

    @property
    def troubles(self) -> list[str]:
        """Those of its labels that call for attention."""
        return [v["label"] for v in self.verdicts.values() if v["label"] in TROUBLES]

    @property
    def messages(self) -> int:
        """How many messages people wrote."""
        return sum(not message["bot"] for message in self.result["messages"])

    @property
    def flagged(self) -> int:
        """How many of them were flagged."""
        return sum(bool(flags(m.get("analysis", {}))) for m in self.result["messages"])

    @property
    def needs_attention(self) -> bool:
        """A long, calm thread may keep good labels although one of its messages is flagged."""
        return bool(self.troubles or self.flagged)

    @property
    def message_warnings(self) -> Counter[str]:
        """How many messages have each warning."""
        return Counter(w for message in self.result["messages"] for w in warnings_of(message))


def warnings_of(message: MessageResult) -> list[str]:
    """The warnings that cast doubt on a message's scores. Having no prose does not."""
    warnings = message["analysis"]["warnings"] if "analysis" in message else []
    return [warning for warning in warnings if warning != "no_prose"]


def most_troubled_first(threads: Iterable[Assessed]) -> list[Assessed]:
    """Those with a troubling label lead, then those with a flagged message, each by its scores."""

    def health(assessed: Assessed) -> tuple[bool, bool, float]:
        result = assessed.result
        good = result["constructive"]["score"] + result["inclusive"]["score"]
        return (
            not assessed.troubles,
            not assessed.needs_attention,
            good - result["escalation"]["score"],
        )

    return sorted(threads, key=health)
