"""`comity-train evaluate`: measure text models on held-out rows."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comity.errors import BadInput
from comity.heads import MAIN_HEAD, MULTILINGUAL
from comity_training.cli import labelled

if TYPE_CHECKING:
    from comity_training.evaluation.figures import Figure


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(evaluate)


def evaluate(
    detectors: Annotated[
        list[str] | None,
        typer.Argument(help="Any of tone, incivility and toxicity (the default), or multilingual."),
    ] = None,
    models: Annotated[Path | None, typer.Option(help="Default: the bundled models.")] = None,
    data: labelled.Data = None,
    catalogues: labelled.Catalogues = None,
    own: labelled.Own = None,
    text_column: labelled.TextColumn = None,
    label_column: labelled.LabelColumn = None,
    positive: labelled.Positive = None,
    group_column: labelled.GroupColumn = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Use the validation rows: for choosing settings.")
    ] = False,
    behaviour: Annotated[
        bool, typer.Option("--behaviour", help="Run the suite of written cases. It needs no data.")
    ] = False,
    detoxify: Annotated[
        bool, typer.Option("--detoxify", help="Measure unitary/toxic-bert in place of our models.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Measure models on fold 0, with 95% intervals, as a Markdown table."""
    from comity.detectors.analyzer import Analyzer
    from comity_training.data.split import split_sets
    from comity_training.evaluation.behaviour import evaluate_behaviour
    from comity_training.evaluation.public import evaluate_own, evaluate_public, trained_categories

    names = detectors or list(MAIN_HEAD)
    if MULTILINGUAL in names:
        from comity_training.evaluation.languages import evaluate_languages

        if len(names) > 1 or own or detoxify:
            raise BadInput("measure multilingual alone, and without --own or --detoxify")
        if not (data or behaviour):
            raise BadInput("give --data with the public sets, --behaviour, or both")
        asked = {"validation": validation, "behaviour": behaviour}
        _print(list(evaluate_languages(Analyzer(models), data, catalogues, **asked)), as_json)
        return
    if unknown := [name for name in names if name not in MAIN_HEAD]:
        raise BadInput(f"{unknown[0]!r} is not a text model; choose from {', '.join(MAIN_HEAD)}")
    if own is not None and len(names) != 1:
        raise BadInput("name the one detector that the labels of --own are about")
    if detoxify and (data is None or own or behaviour):
        raise BadInput("--detoxify takes --data alone")
    columns = {
        "text_column": text_column,
        "label_column": label_column,
        "positive": positive,
        "group_column": group_column,
        "detector": names[0],
    }
    suite_alone = behaviour and data is None and own is None
    split = split_sets({} if suite_alone else labelled.read_sets(data, own, **columns))
    rows = split.validation if validation else split.test
    analyzer = Analyzer(models)
    if detoxify:
        from comity_training.evaluation.detoxify import evaluate_detoxify

        figures = list(evaluate_detoxify(rows))
    else:
        figures = [
            *(evaluate_own(analyzer, names[0], rows["own"]) if own else ()),
            *(evaluate_public(analyzer, rows, names) if data else ()),
            *(evaluate_behaviour(analyzer, trained_categories(analyzer)) if behaviour else ()),
        ]
    _print(figures, as_json)


def _print(figures: Sequence["Figure"], as_json: bool) -> None:
    if not as_json:
        print("| Set | Measure | Rows | Value (95% interval) |\n|---|---|---|---|")
    for name, measure, count, estimate in figures:
        if as_json:
            numbers = {k: None if math.isnan(v) else v for k, v in estimate._asdict().items()}
            print(json.dumps({"set": name, "measure": measure, "rows": count, **numbers}))
        else:
            print(f"| {name} | {measure} | {count} | {estimate} |")
