"""The differences between two models' readings, and whether the new one is clearly worse."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity_training import metrics
from comity_training.comparing.readings import Readings, suite_cases
from comity_training.comparing.texts import Text
from comity_training.metrics import Estimate, Measure

_TOLERATED_POINTS = 5
_SIGNIFICANCE = 0.05
_DECIDING = ("F1", "Accuracy")


class Difference(NamedTuple):
    """A measure of both models, and the new one's minus the old one's with its paired interval."""

    measure: str
    old: float
    new: float
    change: Estimate


class Kind(NamedTuple):
    """The suite's cases of one kind that should, or should not, get the positive label."""

    name: str
    positive: bool
    cases: int
    old: float
    """The percentage that the old model gets right."""
    new: float
    lost: int
    """How many only the old model gets right."""
    gained: int

    @property
    def points(self) -> float:
        """The change of the percentage."""
        return 100 * (self.gained - self.lost) / self.cases

    @property
    def fell(self) -> bool:
        """By more than is tolerated, and by more than one case."""
        return self.points < -_TOLERATED_POINTS and self.lost - self.gained > 1

    @property
    def clear(self) -> bool:
        """Whether the change is more than is tolerated, and a sign test rules out chance."""
        if abs(self.points) <= _TOLERATED_POINTS:
            return False
        return bool(binomtest(self.lost, self.lost + self.gained).pvalue < _SIGNIFICANCE)


class Change(NamedTuple):
    """A row whose label changed."""

    text: str
    expected: str | None
    old_label: str
    new_label: str
    old_score: float
    new_score: float


@dataclass(frozen=True)
class Comparison:
    """`suite` is all of `kinds` together. The largest of the `changes` comes first."""

    detector: str
    old: Readings
    new: Readings
    texts: Sequence[Text]
    not_assessed: int
    """The rows that neither model could read. They are not among `texts`."""
    differences: list[Difference]
    suite: Kind | None
    kinds: list[Kind]
    changes: list[Change]

    @property
    def lost_abuse(self) -> list[Kind]:
        """The kinds of abuse that the new model finds less often."""
        flags = DETECTORS[self.detector].flags
        return [kind for kind in self.kinds if flags and kind.positive and kind.fell]

    @property
    def faults(self) -> list[str]:
        """Each way in which the new model is clearly worse."""
        deciding = [one for one in self.differences if one.measure in _DECIDING]
        faults = []
        if not any(one.change.low > 0 for one in deciding):
            faults += [f"{one.measure} fell" for one in deciding if one.change.high < 0]
        if self.suite and self.suite.clear:
            # A model that flags everything finds every kind of abuse, and is no standard.
            return faults + ["it fails more of the behaviour suite"] * (self.suite.points < 0)
        return faults + [f"it finds less {kind.name}" for kind in self.lost_abuse if kind.clear]


def compare(detector: str, texts: Sequence[Text], old: Readings, new: Readings) -> Comparison:
    """Both readings must be of `texts`."""
    read = old.assessed | new.assessed
    if texts and not read.any():
        raise BadInput(
            "no row could be assessed: none has prose in a language that the models read"
        )
    texts, old, new = list(compress(texts, read)), old.only(read), new.only(read)
    cases = suite_cases(detector)
    names = np.array([name for name, _, _ in cases], str)
    expected = np.array([positive for _, positive, _ in cases], bool)
    right = np.stack([old.suite_flags == expected, new.suite_flags == expected], 1)
    kinds = [
        _kind(name, positive, right[(names == name) & (expected == positive)])
        for positive in (True, False)
        for name in sorted(set(names[expected == positive].tolist()))
    ]
    suite = _kind("all", False, right) if cases else None
    differences, changes = list(_differences(texts, old, new)), _changes(detector, texts, old, new)
    return Comparison(
        detector, old, new, texts, int(sum(~read)), differences, suite, kinds, changes
    )


def _kind(name: str, positive: bool, right: NDArray[np.bool_]) -> Kind:
    """`right` has a row for each case: whether the old model gets it right, and the new one."""
    old, new = right.T
    percentages = 100 * float(old.mean()), 100 * float(new.mean())
    lost, gained = int((old & ~new).sum()), int((new & ~old).sum())
    return Kind(name, positive, len(right), *percentages, lost, gained)


def _differences(texts: Sequence[Text], old: Readings, new: Readings) -> Iterator[Difference]:
    if not texts:
        return
    labels, groups = [text.label or 0 for text in texts], [text.group for text in texts]
    flags, scores = (old.flags, new.flags), (old.scores, new.scores)

    def difference(name: str, measure: Measure, outputs: tuple[NDArray, NDArray]) -> Difference:
        before, after = outputs
        change = metrics.change(measure, labels, before, after, groups)
        return Difference(name, measure(labels, before), measure(labels, after), change)

    if texts[0].label is not None:
        yield difference("Accuracy", metrics.accuracy, flags)
        if any(labels):
            yield difference("F1", metrics.f1, flags)
            yield difference("Precision", metrics.precision, flags)
            yield difference("Recall", metrics.recall, flags)
        if not math.isnan(metrics.auc(labels, old.scores)):
            yield difference("AUC", metrics.auc, scores)
        yield difference("False flags per 100", _false_flags_per_100, flags)
    yield difference("Flags per 100", lambda *drawn: 100 * metrics.share(*drawn), flags)


def _false_flags_per_100(labels: ArrayLike, flags: ArrayLike) -> float:
    return 100 * float(np.mean(np.logical_and(flags, np.logical_not(labels))))


def _changes(detector: str, texts: Sequence[Text], old: Readings, new: Readings) -> list[Change]:
    names = DETECTORS[detector].negative, DETECTORS[detector].positive
    changes = [
        Change(
            text.text,
            None if text.label is None else names[text.label],
            names[int(old.flags[row])] if old.assessed[row] else "not assessed",
            names[int(new.flags[row])] if new.assessed[row] else "not assessed",
            float(old.scores[row]),
            float(new.scores[row]),
        )
        for row, text in enumerate(texts)
        if (old.flags[row], old.assessed[row]) != (new.flags[row], new.assessed[row])
    ]
    return sorted(changes, key=lambda change: -abs(change.new_score - change.old_score))
