"""Which threads need a maintainer's attention, and which first."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from comity.api.threads import ThreadResult
from comity.offline.threads.sources.discussion import Discussion
from comity.threads.answers import VERDICTS
from comity.threads.scores import flags

TROUBLES = ("not_constructive", "not_inclusive", "likely")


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


def most_troubled_first(threads: Iterable[Assessed]) -> list[Assessed]:
    """Those with a troubling label lead; then the sum of the three scores decides."""

    def health(assessed: Assessed) -> tuple[bool, float]:
        result = assessed.result
        good = result["constructive"]["score"] + result["inclusive"]["score"]
        return not assessed.troubles, good - result["escalation"]["score"]

    return sorted(threads, key=health)
