"""`comity-train compare`: show what a new model changes."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comity.api.detectors import DEFAULT_SENSITIVITY, DETECTORS, Sensitivity
from comity.artifacts import find_model
from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput
from comity.model_store import models_folder
from comity_training.cli import labelled

if TYPE_CHECKING:
    from comity_training.comparing.comparison import Comparison
    from comity_training.comparing.texts import Text

_NO_LABELS = "no label column was found"


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(compare)


def compare(
    detector: Annotated[str, typer.Argument(help="toxicity, incivility, tone, threat and so on.")],
    models: Annotated[Path, typer.Option(help="The folder or store tag of the new model.")],
    against: Annotated[
        Path | None, typer.Option(help="That of the old one.", show_default="the bundled model")
    ] = None,
    own: Annotated[
        Path | None, typer.Option(help="A file of comments, with or without labels.")
    ] = None,
    text_column: labelled.TextColumn = None,
    label_column: labelled.LabelColumn = None,
    positive: labelled.Positive = None,
    group_column: labelled.GroupColumn = None,
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Ignore any labels in the file.")
    ] = False,
    sensitivity: Annotated[
        Sensitivity, typer.Option(help="Whose thresholds both models use.")
    ] = DEFAULT_SENSITIVITY,
    report: Annotated[Path | None, typer.Option(help="Also write a page with plots.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with every changed row.")
    ] = False,
) -> None:
    """Put two models side by side, on every row of your file and on the behaviour suite.

    Exits with 1 when the new model is clearly worse.
    """
    from comity.offline.files import open_output
    from comity_training.comparing import comparison
    from comity_training.comparing.readings import Reader, suite_cases

    if detector not in DETECTORS:
        raise BadInput(f"{detector!r} is not a detector; choose from {', '.join(DETECTORS)}")
    if own is None and not suite_cases(detector):
        raise BadInput(f"the behaviour suite says nothing of {detector}; give a file with --own")
    name, folder = DETECTORS[detector].model, models_folder(models)
    if find_model(name, folder).parent != folder:
        raise BadInput(f"{models} holds no {name} model")
    columns = {"label_column": label_column, "positive": positive, "group_column": group_column}
    columns["detector"] = detector
    texts = [] if own is None else _read_texts(own, text_column, columns, unlabelled)
    readers = [Reader(detector, side, sensitivity) for side in (against, folder)]
    old, new = (reader.read([one.text for one in texts]) for reader in readers)
    found = comparison.compare(detector, texts, old, new)
    print_comparison(found, as_json=as_json)
    if report is not None:
        from comity_training.comparing.page import render_page

        with open_output(report, [own] if own else []) as file:
            file.write(render_page(found))
    if found.faults:
        raise typer.Exit(EXIT_FLAGGED)


def print_comparison(found: "Comparison", *, as_json: bool = False) -> None:
    """The tables go to standard output, and the warnings to standard error."""
    from comity.offline.files import open_output
    from comity_training.comparing import tables

    with open_output(None) as output:
        print(json.dumps(tables.as_json(found)) if as_json else tables.as_text(found), file=output)
    for warning in tables.warnings(found):
        print(f"warning: {warning}", file=sys.stderr)


def _read_texts(
    own: Path, text_column: str | None, columns: dict[str, str | None], unlabelled: bool
) -> list["Text"]:
    from comity_training.comparing.texts import labelled_texts, unlabelled_texts

    if not unlabelled:
        try:
            sets = labelled.read_sets(None, own, text_column=text_column, **columns)
            return labelled_texts(sets["own"])
        except BadInput as error:
            if _NO_LABELS not in error.message or columns["positive"] is not None:
                raise
        print(f"note: {own}: {_NO_LABELS}, so accuracy is not measured", file=sys.stderr)
    return unlabelled_texts(own, text_column)
