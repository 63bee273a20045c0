"""A comparison for the terminal, as one HTML page, and as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from comity.api.detectors import DETECTORS
from comity.offline.files import printable
from comity_training.comparing import plots
from comity_training.comparing.comparison import Comparison, Difference, Kind
from comity_training.reports import render


class Table(NamedTuple):
    """Cells are plain text, and may hold a user's."""

    title: str
    headings: Sequence[str]
    rows: list[Sequence[str]]


def overview(comparison: Comparison) -> Table:
    """The two models, and the measures on the file."""
    old, new, count = comparison.old, comparison.new, len(comparison.texts)
    speeds = f"{old.texts_per_s:,.1f}", f"{new.texts_per_s:,.1f}"
    ratio = f"{new.texts_per_s / old.texts_per_s:.2f} times"
    rows: list[Sequence[str]] = [
        ("Model", old.version, new.version, ""),
        ("Threshold", f"{old.threshold:g}", f"{new.threshold:g}", ""),
        *map(_difference, comparison.differences),
        ("Comments a second", *speeds, ratio),
    ]
    title = comparison.detector + (f", on {count:,} row{'s' * (count > 1)}" if count else "")
    if comparison.not_assessed:
        title += f", and without {comparison.not_assessed:,} that could not be assessed"
    return Table(title, ("Measure", "Old", "New", "Change (95% interval)"), rows)


def behaviour(comparison: Comparison) -> Table:
    """The suite as a whole and by kind; no rows if it says nothing of the detector."""
    detector = DETECTORS[comparison.detector]

    def row(kind: Kind, label: str) -> Sequence[str]:
        figures = f"{kind.old:.0f}%", f"{kind.new:.0f}%", f"{kind.points:+.0f}"
        return kind.name, label, str(kind.cases), *figures

    rows = [row(comparison.suite, "")] if comparison.suite else []
    rows += [
        row(k, detector.positive if k.positive else detector.negative) for k in comparison.kinds
    ]
    headings = ("Kind", "Should be", "Cases", "Old", "New", "Points")
    return Table("Behaviour suite: cases labelled rightly", headings, rows)


def changed_rows(comparison: Comparison, most: int, characters: int) -> Table:
    """The rows whose score moved most, with their texts cut to `characters`."""
    changes = comparison.changes
    labelled = any(change.expected for change in changes)
    rows: list[Sequence[str]] = [
        (
            f"{change.old_label} {change.old_score:.2f}",
            f"{change.new_label} {change.new_score:.2f}",
            *([change.expected] if change.expected else []),
            printable(change.text[:characters]) + "…" * (len(change.text) > characters),
        )
        for change in changes[:most]
    ]
    title = f"Rows whose label changed: {len(changes):,}"
    title += f", of which these {most} moved most" * (len(changes) > most)
    return Table(title, ("Old", "New", *["Your label"] * labelled, "Text"), rows)


def warnings(comparison: Comparison) -> list[str]:
    """A line for each kind of abuse that was lost."""
    return [
        f"the new model finds {kind.new:.0f}% of the suite's {kind.cases} {kind.name} cases, "
        f"and the old one found {kind.old:.0f}%"
        for kind in comparison.lost_abuse
    ]


def conclusion(comparison: Comparison) -> str:
    """One sentence."""
    if comparison.faults:
        return f"The new model is clearly worse: {'; '.join(comparison.faults)}."
    return "The new model is not clearly worse."


def as_text(comparison: Comparison) -> str:
    """Markdown tables whose columns line up in a terminal, and the conclusion."""
    changed = changed_rows(comparison, most=10, characters=80)
    tables = [table for table in (overview(comparison), behaviour(comparison)) if table.rows]
    tables += [changed] if comparison.texts else []
    return "\n\n".join([*("\n".join(_lines(table)) for table in tables), conclusion(comparison)])


def as_page(comparison: Comparison) -> str:
    """The page has no script and loads nothing."""
    return render(
        "comparing/templates/page.html.jinja",
        comparison=comparison,
        conclusion=conclusion(comparison),
        warnings=warnings(comparison),
        overview=overview(comparison),
        behaviour=behaviour(comparison),
        changes=changed_rows(comparison, most=500, characters=1000),
        file_plots=plots.file_plots(comparison),
        suite_plots=plots.suite_plots(comparison),
    )


def as_json(comparison: Comparison) -> dict[str, Any]:
    """Everything, with each changed row whole."""

    def measure(one: Difference) -> dict[str, float | None]:
        change, low, high = one.change
        numbers = {"old": one.old, "new": one.new, "change": change, "low": low, "high": high}
        return {name: None if math.isnan(value) else value for name, value in numbers.items()}

    return {
        "detector": comparison.detector,
        "rows": len(comparison.texts),
        "not_assessed": comparison.not_assessed,
        **{
            side: {key: getattr(one, key) for key in ("version", "threshold", "texts_per_s")}
            for side, one in (("old", comparison.old), ("new", comparison.new))
        },
        "measures": {one.measure: measure(one) for one in comparison.differences},
        "behaviour": [kind._asdict() for kind in comparison.kinds],
        "changes": [change._asdict() for change in comparison.changes],
        "lost_abuse": [kind.name for kind in comparison.lost_abuse],
        "clearly_worse": bool(comparison.faults),
    }


def _difference(one: Difference) -> Sequence[str]:
    digits = 1 if one.measure.endswith("per 100") else 3
    change, low, high = (f"{value:+.{digits}f}" for value in one.change)
    return (
        one.measure,
        f"{one.old:.{digits}f}",
        f"{one.new:.{digits}f}",
        f"{change} ({low} to {high})",
    )


def _lines(table: Table) -> Iterator[str]:
    yield table.title
    if table.rows:
        yield ""
        rows = [[cell.replace("|", r"\|") for cell in row] for row in (table.headings, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
            yield f"| {' | '.join(map(str.ljust, row, widths))} |"
