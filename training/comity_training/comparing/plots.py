"""A comparison's plots, as SVG that a page can hold. No user's text is in them."""

import io
from collections.abc import Iterator, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import precision_recall_curve

from comity.api.detectors import DETECTORS
from comity_training import metrics
from comity_training.comparing.comparison import Comparison, Kind

_OLD, _NEW, _CHANGED = "#8a94a6", "#1f5bb5", "#b8362b"
_MOST_POINTS = 1000
_WIDTH_INCHES = 4.6


def file_plots(comparison: Comparison) -> Iterator[str]:
    """Each row's two scores and, if the rows have both labels, precision against recall."""
    if comparison.texts:
        yield _svg(_scores(comparison))
    if {text.label for text in comparison.texts} == {0, 1}:
        yield _svg(_precision_and_recall(comparison))


def suite_plots(comparison: Comparison) -> Iterator[str]:
    """The kinds that should get the positive label, and those that should not."""
    detector = DETECTORS[comparison.detector]
    for positive, label in ((True, detector.positive), (False, detector.negative)):
        if kinds := [kind for kind in comparison.kinds if kind.positive == positive]:
            yield _svg(_kinds(kinds[::-1], label))


def _scores(comparison: Comparison) -> Figure:
    old, new = comparison.old, comparison.new
    figure, axes = _figure("Each row's score, and the thresholds")
    changed = old.flags != new.flags
    for rows, color, label in ((~changed, _OLD, "Same label"), (changed, _CHANGED, "Changed")):
        shown = np.random.default_rng(0).permutation(np.flatnonzero(rows))[:_MOST_POINTS]
        axes.plot(old.scores[shown], new.scores[shown], ".", color=color, alpha=0.6, label=label)
    axes.axvline(old.threshold, color="black", linestyle=":", linewidth=1)
    axes.axhline(new.threshold, color="black", linestyle=":", linewidth=1)
    axes.set(xlabel="Old", ylabel="New", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def _precision_and_recall(comparison: Comparison) -> Figure:
    labels = [bool(text.label) for text in comparison.texts]
    figure, axes = _figure("At any threshold; a dot marks the model's own")
    for side, color, name in ((comparison.old, _OLD, "Old"), (comparison.new, _NEW, "New")):
        precision, recall, _ = precision_recall_curve(labels, side.scores)
        axes.step(recall, precision, where="post", color=color, label=name)
        own = metrics.recall(labels, side.flags), metrics.precision(labels, side.flags)
        axes.plot(*own, "o", color=color)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def _kinds(kinds: Sequence[Kind], label: str) -> Figure:
    figure, axes = _figure(f"Rightly labelled {label}", 1.3 + 0.22 * len(kinds))
    places, old, new = range(len(kinds)), [k.old for k in kinds], [k.new for k in kinds]
    axes.hlines(places, old, new, [_CHANGED if kind.fell else _OLD for kind in kinds])
    axes.plot(old, places, "o", color=_OLD, markerfacecolor="white", label="Old")
    axes.plot(new, places, ".", color=_NEW, markersize=8, label="New")
    axes.set_yticks(places, [kind.name for kind in kinds])
    axes.xaxis.set_major_formatter(PercentFormatter())
    axes.set(xlim=(-3, 103), ylim=(-0.7, len(kinds) - 0.3))
    return figure


def _figure(title: str, height_inches: float = 4.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH_INCHES, height_inches), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title, fontsize=11)
    return figure, axes


def _svg(figure: Figure) -> str:
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(file, format="svg", metadata=no_metadata)
    document = file.getvalue()
    return document[document.index("<svg") :]
