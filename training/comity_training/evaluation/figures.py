"""A detector's verdicts on labelled rows, and the figures that they give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity_training import metrics
from comity_training.data.rows import Row
from comity_training.metrics import Estimate, Measure


class Classifier(Protocol):
    """Comity's `Analyzer`, or another model that answers like it."""

    @property
    def analyze(self) -> Callable[..., Any]: ...


class Figure(NamedTuple):
    """One measure on one set."""

    data: str
    measure: str
    rows: int
    estimate: Estimate


@dataclass(frozen=True)
class Verdicts:
    """One detector's verdicts on some rows."""

    rows: Sequence[Row]
    verdicts: Sequence[Mapping[str, Any]]
    positive: str

    @property
    def decisions(self) -> list[bool]:
        """Whether each row got the positive label."""
        return [verdict["label"] == self.positive for verdict in self.verdicts]

    @property
    def scores(self) -> list[float]:
        """Each row's score."""
        return [verdict["score"] for verdict in self.verdicts]

    def of_labels(self, name: str, measure: Measure) -> Figure:
        """A measure of the decisions."""
        return figure(self.rows, name, measure, self.decisions)

    def of_scores(self, name: str, measure: Measure) -> Figure:
        """A measure of the scores."""
        return figure(self.rows, name, measure, self.scores)

    def only(self, keep: Callable[[Row], object]) -> "Verdicts":
        """Those on the rows that `keep` accepts."""
        kept = [index for index, row in enumerate(self.rows) if keep(row)]
        rows, verdicts = [self.rows[i] for i in kept], [self.verdicts[i] for i in kept]
        return Verdicts(rows, verdicts, self.positive)

    def overview(self, name: str) -> Iterator[Figure]:
        """The usual five figures."""
        yield self.of_labels(f"{name} F1", metrics.f1)
        yield self.of_labels(f"{name} precision", metrics.precision)
        yield self.of_labels(f"{name} recall", metrics.recall)
        yield self.of_scores(f"{name} AUC", metrics.auc)
        yield self.of_scores(f"{name} calibration error", metrics.calibration_error)


def ask(
    classifier: Classifier, rows: Sequence[Row], *detectors: str, **options: Any
) -> list[Verdicts]:
    """Each detector's verdicts, from one analysis."""
    if not rows:
        raise BadInput(f"there are no held-out rows to measure {detectors[0]} on")
    results = classifier.analyze([row.text for row in rows], detectors, **options)["results"]
    return [
        Verdicts(rows, [result[name] for result in results], DETECTORS[name].positive)
        for name in detectors
    ]


def figure(rows: Sequence[Row], name: str, measure: Measure, outputs: ArrayLike) -> Figure:
    """A measure with its interval, for which rows that share a key are drawn together."""
    labels, groups = [row.label for row in rows], [row.key for row in rows]
    source = rows[0].source if rows else ""
    return Figure(source, name, len(rows), metrics.bootstrap(measure, labels, outputs, groups))


def share(_: ArrayLike, decisions: ArrayLike) -> float:
    """The share of positive decisions, whatever the labels."""
    return float(np.asarray(decisions).mean()) if np.size(decisions) else 0.0
