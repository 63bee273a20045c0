"""Figures: a measure of a classifier's answers on some rows of the table, with its interval."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from comity_training import metrics
from comity_training.data.table import Label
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


def figure(rows: Sequence[Label], name: str, measure: Measure, outputs: ArrayLike) -> Figure:
    """A measure with its interval, for which rows that share a key are drawn together."""
    labels, groups = [row.label >= 0.5 for row in rows], [row.key for row in rows]
    sources = ", ".join(sorted({row.source for row in rows}))
    return Figure(sources, name, len(rows), metrics.bootstrap(measure, labels, outputs, groups))


def share_figure(data: str, name: str, hits: ArrayLike) -> Figure:
    """The share of independent cases that are hits, with its interval."""
    return Figure(data, name, np.size(hits), metrics.bootstrap(metrics.share, hits, hits))
