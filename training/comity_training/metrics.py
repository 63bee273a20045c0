"""Measures of a binary classifier, and their intervals.

Every measure takes the true labels (1 for the positive class) and then either decisions or
scores. They are plain NumPy because an interval calls one a thousand times, and scikit-learn's
checks of its arguments cost more than the arithmetic.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Measure = Callable[[ArrayLike, ArrayLike], float]


class Estimate(NamedTuple):
    """A measured value and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def share(_: ArrayLike, decisions: ArrayLike) -> float:
    """The share of positive decisions, whatever the labels."""
    return float(np.asarray(decisions).mean()) if np.size(decisions) else 0.0


def precision(labels: ArrayLike, decisions: ArrayLike) -> float:
    """The share of positive decisions that are right; 0 if there are none."""
    hits, false_alarms, _, _ = _confusion(labels, decisions)
    return _ratio(hits, hits + false_alarms)


def recall(labels: ArrayLike, decisions: ArrayLike) -> float:
    """The share of positive rows that are found; 0 if there are none."""
    hits, _, misses, _ = _confusion(labels, decisions)
    return _ratio(hits, hits + misses)


def accuracy(labels: ArrayLike, decisions: ArrayLike) -> float:
    """The share of decisions that are right."""
    counts = _confusion(labels, decisions)
    return _ratio(counts[0] + counts[3], sum(counts))


def f1(labels: ArrayLike, decisions: ArrayLike) -> float:
    """F1 of the positive class."""
    hits, false_alarms, misses, _ = _confusion(labels, decisions)
    return _ratio(2 * hits, 2 * hits + false_alarms + misses)


def of_negative_class(measure: Measure) -> Measure:
    """The same measure of decisions, with the classes exchanged."""
    return lambda labels, decisions: measure(np.logical_not(labels), np.logical_not(decisions))


def macro(measure: Measure) -> Measure:
    """The unweighted mean of a measure of decisions over the two classes."""
    negative = of_negative_class(measure)
    return lambda labels, decisions: (measure(labels, decisions) + negative(labels, decisions)) / 2


macro_f1 = macro(f1)


def weighted_f1(labels: ArrayLike, decisions: ArrayLike) -> float:
    """The mean of the two classes' F1, each weighted by its number of rows."""
    weight = float(np.mean(np.asarray(labels, dtype=bool)))
    return weight * f1(labels, decisions) + (1 - weight) * of_negative_class(f1)(labels, decisions)


def nmcc(labels: ArrayLike, decisions: ArrayLike) -> float:
    """Matthews correlation moved to the range 0 to 1, so that chance is 0.5."""
    hits, false_alarms, misses, rejections = _confusion(labels, decisions)
    spread = math.sqrt(
        (hits + false_alarms)
        * (hits + misses)
        * (rejections + false_alarms)
        * (rejections + misses)
    )
    return (_ratio(hits * rejections - false_alarms * misses, spread) + 1) / 2


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Area under the ROC curve, with ties counted as half; NaN if a class is absent."""
    positive, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)
    positives, negatives = values[positive], np.sort(values[~positive])
    if not len(positives) or not len(negatives):
        return math.nan
    below = np.searchsorted(negatives, positives, "left")
    not_above = np.searchsorted(negatives, positives, "right")
    return float((below + not_above).sum() / (2 * len(positives) * len(negatives)))


def calibration_error(labels: ArrayLike, scores: ArrayLike, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between score and positive rate, in equal bins."""
    values = np.asarray(scores, dtype=float)
    bin_of_row = np.minimum((values * bins).astype(int), bins - 1)
    gaps = np.bincount(bin_of_row, weights=values - np.asarray(labels, dtype=float))
    return _ratio(float(np.abs(gaps).sum()), len(values))


def bootstrap(
    measure: Measure,
    labels: ArrayLike,
    outputs: ArrayLike,
    groups: Sequence[Hashable] | None = None,
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> Estimate:
    """A measure of decisions or scores, with a 95% percentile interval.

    Rows of one group, such as a thread, are not independent, so whole groups are drawn.
    """
    labels, outputs = np.asarray(labels), np.asarray(outputs)
    rows = np.arange(len(labels))
    numbers: dict[Hashable, int] = {}
    keys = range(len(labels)) if groups is None else groups
    group_of_row = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)
    generator = np.random.default_rng(seed)
    values = []
    for _ in range(resamples if numbers else 0):
        draws = np.bincount(
            generator.integers(len(numbers), size=len(numbers)), minlength=len(numbers)
        )
        drawn = np.repeat(rows, draws[group_of_row])
        values.append(measure(labels[drawn], outputs[drawn]))
    defined = [value for value in values if not math.isnan(value)]
    low, high = np.percentile(defined, [2.5, 97.5]) if defined else (math.nan, math.nan)
    return Estimate(measure(labels, outputs), float(low), float(high))


def change(
    measure: Measure, labels: ArrayLike, old: ArrayLike, new: ArrayLike, groups: Sequence[Hashable]
) -> Estimate:
    """The measure of `new` minus that of `old`. The interval draws the same rows for both."""

    def paired(drawn_labels: ArrayLike, drawn: ArrayLike) -> float:
        before, after = np.asarray(drawn).T
        return measure(drawn_labels, after) - measure(drawn_labels, before)

    return bootstrap(paired, labels, np.column_stack([old, new]), groups)


def _confusion(labels: ArrayLike, decisions: ArrayLike) -> tuple[int, int, int, int]:
    """Hits, false alarms, misses and correct rejections."""
    positive, decided = np.asarray(labels, dtype=bool), np.asarray(decisions, dtype=bool)
    if positive.shape != decided.shape:
        raise ValueError(f"{positive.size} labels but {decided.size} decisions")
    hits = int(np.count_nonzero(positive & decided))
    false_alarms = int(np.count_nonzero(decided)) - hits
    misses = int(np.count_nonzero(positive)) - hits
    return hits, false_alarms, misses, positive.size - hits - false_alarms - misses


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
