"""Plots of an experiment's results, as `report.summarise` gives them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

# Label, colour, marker and vertical offset.
_PROTOCOLS = {
    "published": ("the paper's protocol", "#d55e00", "s", -0.15),
    "leak_free": ("without leakage", "#0072b2", "o", 0.15),
}
_DPI = 90


def plot_scores(results: Sequence[dict[str, Any]], measure: str, path: Path) -> None:
    """A panel for each set: every method's score and interval under each protocol."""
    sets = list(dict.fromkeys(result["set"] for result in results))
    methods = list(dict.fromkeys(result["method"] for result in results))
    figure = Figure((3 + 3 * len(sets), 1.4 + 0.3 * len(methods)), layout="constrained")
    panels = figure.subplots(1, len(sets), sharex=True, sharey=True, squeeze=False)[0]
    legend = {}
    for result in results:
        label, colour, marker, offset = _PROTOCOLS[result["protocol"]]
        panel, place = panels[sets.index(result["set"])], methods.index(result["method"]) + offset
        panel.hlines(place, *result["intervals"][measure], colour)
        (legend[label],) = panel.plot(result["scores"][measure], place, marker, color=colour)
    for panel, name in zip(panels, sets, strict=True):
        panel.set_title(name, fontsize=10)
        panel.set_xlabel(f"{measure}, 95% interval")
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(methods)), methods)
    panels[0].set_ylim(len(methods) - 0.5, -0.5)
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, dpi=_DPI)


def plot_tone_features(results: Sequence[dict[str, Any]], path: Path) -> None:
    """The share of each tone feature's sentences that each method gets wrong."""
    features = sorted({feature for result in results for feature in result["tone_features"]})
    shares = [
        [result["tone_features"].get(name, {}).get("misclassified", np.nan) for name in features]
        for result in results
    ]
    figure = Figure((6 + 0.3 * len(features), 2 + 0.22 * len(results)), layout="constrained")
    panel = figure.subplots()
    panel.set_facecolor("0.75")
    image = panel.imshow(shares, cmap="Oranges", vmin=0, vmax=1, aspect="auto")
    panel.set_xticks(range(len(features)), features, rotation=45, ha="right", fontsize=9)
    names = [f"{result['set']}, {result['method']}, {result['protocol']}" for result in results]
    panel.set_yticks(range(len(results)), names, fontsize=9)
    panel.set_title("Share of sentences misclassified (grey: there are none)", fontsize=10)
    figure.colorbar(image)
    figure.savefig(path, dpi=_DPI)
