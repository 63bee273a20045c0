"""A run's results as one picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

_FEATURES_SHOWN = 10


def plot_report(report: Mapping[str, Any], path: Path) -> None:
    """Errors by number of activities, the most important features, and any elimination."""
    panels = [_errors, _importance, *([_elimination] if report["elimination"] else [])]
    figure = Figure(figsize=(4.8 * len(panels), 3.4), layout="constrained")
    for draw, axes in zip(panels, figure.subplots(1, len(panels)), strict=True):
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, report)
    figure.savefig(path, dpi=100)


def _errors(axes: Axes, report: Mapping[str, Any]) -> None:
    bands = {name: band for name, band in report["test"]["errors_by_activities"].items() if band}
    axes.bar(list(bands), [band["value"] for band in bands.values()])
    for position, band in enumerate(bands.values()):
        axes.vlines(position, band["low"], band["high"], color="black")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="Test accounts misclassified (95% intervals)", xlabel="Number of activities")


def _importance(axes: Axes, report: Mapping[str, Any]) -> None:
    rows = report["importance"][:_FEATURES_SHOWN][::-1]
    names, falls, spreads = ([row[key] for row in rows] for key in ("feature", "fall", "fall_std"))
    axes.barh(names, falls, xerr=spreads)
    axes.set(title="Permutation importance", xlabel="Fall in weighted F1 (± one deviation)")


def _elimination(axes: Axes, report: Mapping[str, Any]) -> None:
    curve = report["elimination"]
    axes.plot(list(curve), list(curve.values()), marker=".")
    axes.axvline(len(report["features"]), color="grey", linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Feature elimination", xlabel="Features kept", ylabel="Validation weighted F1")
