"""A thread's score with its explanation, and what counts as abuse in a message."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from comity.api.detectors import DETECTORS, FLAGGED_GRADE, FLAGGING_LABELS

ABUSE = {name: label for name, label in FLAGGING_LABELS.items() if DETECTORS[name].in_threads}
"""The detectors of abuse that each message gets, and the label with which each flags it."""

Analysed = Mapping[str, Any]
"""A `TextResult`, looked up by the name of a detector."""


class Score(NamedTuple):
    """A score as its value without any message, and what each message in turn adds to that."""

    baseline: float
    contributions: list[float]

    @property
    def value(self) -> float:
        """The score itself, from 0 to 1."""
        return min(max(self.baseline + sum(self.contributions), 0.0), 1.0)


def flags(analysis: Analysed) -> list[str]:
    """The labels of abuse that a message was given."""
    return [label for name, label in ABUSE.items() if analysis.get(name, {}).get("label") == label]


def grade_of(analysis: Analysed) -> float:
    """A message's expected grade, from 0 to 5.

    A model without grades gives a severity of 0 to all that it does not flag. Its score, the
    probability of grade 3 or more, still tells a curt message from a friendly one.
    """
    return float(max(analysis["severity"], FLAGGED_GRADE * analysis["incivility"]["score"]))


def share_out(amount: float, weights: Sequence[float]) -> list[float]:
    """Divide `amount` in proportion to non-negative weights."""
    total = sum(weights)
    return [amount * weight / total if total else 0.0 for weight in weights]
