"""A load test's results as a table, as JSON and as a plot."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from math import nan
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from comity.loadtest.summary import Objectives, Result

_PERCENTILES = {"p50": "tab:blue", "p95": "tab:orange", "p99": "tab:purple"}
"""Each with its colour in the plot."""


def print_table(results: Sequence[Result]) -> None:
    """One row a stage, on standard output."""
    table = Table("route", "load", box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for heading in ("requests", "req/s", "items/s", "p50 ms", "p95 ms", "p99 ms", "errors"):
        table.add_column(heading, justify="right")
    for result in results:
        latency = result.latency_ms
        table.add_row(
            result.stage.route,
            result.stage.load,
            str(result.requests),
            f"{result.requests_per_s:.1f}",
            f"{result.items_per_s:.1f}",
            *(f"{getattr(latency, name):.1f}" if latency else "-" for name in _PERCENTILES),
            f"{result.error_rate:.2%}" if result.errors else "0",
        )
    # Wide enough never to cut a figure short; the table takes only what it needs.
    Console(width=200).print(table)


def notes(results: Sequence[Result]) -> list[str]:
    """The errors by kind, the warnings and the missed objectives, one to a line."""
    lines = []
    for result in results:
        stage = f"{result.stage.route}, {result.stage.load}"
        if result.errors:
            kinds = ", ".join(f"{kind} ({total})" for kind, total in result.errors.items())
            lines.append(f"errors: {stage}: {kinds}")
        lines += [f"warning: {stage}: {warning}" for warning in result.warnings]
        lines += [f"missed: {stage}: {missed}" for missed in result.missed]
    return lines


def as_json(url: str, objectives: Objectives, results: Sequence[Result], interrupted: bool) -> str:
    """The whole report. It holds neither the key nor any text."""
    stages = [asdict(result) for result in results]
    report = {
        "url": url,
        "passed": not interrupted and not any(result.missed for result in results),
        "interrupted": interrupted,
        "objectives": {k: v for k, v in asdict(objectives).items() if v is not None},
        "stages": [{**stage.pop("stage"), **stage} for stage in stages],
    }
    return json.dumps(report, indent=2)


def save_plot(results: Sequence[Result], path: Path) -> None:
    """Throughput and latency second by second, with the stages side by side."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(8, 2.6 * len(results)), 6), layout="constrained")
    axes = figure.subplots(2, len(results), sharex="col", sharey="row", squeeze=False)
    for result, rates, times in zip(results, *axes, strict=True):
        timeline = result.timeline
        seconds = [min(point.second + 1, result.seconds) for point in timeline]
        succeeded = [point.succeeded_per_s for point in timeline]
        rates.plot(seconds, succeeded, ".-", color="tab:green", label="succeeded")
        failed = [point.failed_per_s for point in timeline]
        rates.plot(seconds, failed, ".-", color="tab:red", label="failed")
        rates.set_title(f"{result.stage.route}, {result.stage.load}")
        for name, colour in _PERCENTILES.items():
            values = [getattr(point.latency_ms, name, nan) for point in timeline]
            times.plot(seconds, values, ".-", color=colour, label=name)
        times.set_xlabel("seconds")
        times.set_xlim(left=0)
    for row, label in zip(axes, ("requests a second", "latency of successes, ms"), strict=True):
        row[0].set_ylabel(label)
        row[0].set_ylim(bottom=0)
        row[0].legend()
        for panel in row:
            panel.grid(alpha=0.3)
    figure.savefig(path, dpi=120)
