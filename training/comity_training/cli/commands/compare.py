"""`comity-train compare`: show what a new model changes."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from comity.api.detectors import DEFAULT_SENSITIVITY, DETECTORS, Sensitivity
from comity.artifacts import find_model
from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput
from comity.model_store import models_folder
from comity_training.cli import labelled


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
    from comity_training.comparing import comparison, output
    from comity_training.comparing.readings import read, suite_cases
    from comity_training.comparing.texts import read_texts

    if detector not in DETECTORS:
        raise BadInput(f"{detector!r} is not a detector; choose from {', '.join(DETECTORS)}")
    if own is None and not suite_cases(detector):
        raise BadInput(f"the behaviour suite says nothing of {detector}; give a file with --own")
    name, folder = DETECTORS[detector].model, models_folder(models)
    if find_model(name, folder).parent != folder:
        raise BadInput(f"{models} holds no {name} model")
    columns = {"label_column": label_column, "positive": positive, "group_column": group_column}
    texts = read_texts(own, detector, text_column, unlabelled, **columns) if own else []
    new, old = (read(detector, side, texts, sensitivity) for side in (folder, against))
    found = comparison.compare(detector, texts, old, new)
    with open_output(None) as file:
        print(json.dumps(output.as_json(found)) if as_json else output.as_text(found), file=file)
    for warning in output.warnings(found):
        print(f"warning: {warning}", file=sys.stderr)
    if report is not None:
        with open_output(report, [own] if own else []) as file:
            file.write(output.as_page(found))
    if found.faults:
        raise typer.Exit(EXIT_FLAGGED)
