"""`comity-train evaluate`: measure text models on held-out rows."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comity.errors import BadInput
from comity.heads import CATEGORIES, MAIN_HEAD, MULTILINGUAL
from comity.model_store import models_folder
from comity_training.cli import labelled

if TYPE_CHECKING:
    from comity_training.evaluation.figures import Figure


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
    from comity_training.data.own import load_own
    from comity_training.data.split import split_sets
    from comity_training.data.table import Label, build_table, rows_by_part
    from comity_training.evaluation import public
    from comity_training.evaluation.baseline import Baseline
    from comity_training.evaluation.behaviour import evaluate_behaviour

    names = detectors or list(MAIN_HEAD)
    if MULTILINGUAL in names:
        from comity_training.evaluation.languages import evaluate_languages

        if len(names) > 1 or own or detoxify:
            raise BadInput("measure multilingual alone, and without --own or --detoxify")
        if not (data or behaviour):
            raise BadInput("give --data with the public sets, --behaviour, or both")
        asked = {"validation": validation, "behaviour": behaviour}
        _print(evaluate_languages(Analyzer(models), data, catalogues, **asked), (), as_json)
        return
    if unknown := [name for name in names if name not in MAIN_HEAD]:
        raise BadInput(f"{unknown[0]!r} is not a text model; choose from {', '.join(MAIN_HEAD)}")
    if own is not None and len(names) != 1:
        raise BadInput("name the one detector that the labels of --own are about")
    if detoxify and (data is None or own or behaviour):
        raise BadInput("--detoxify takes --data alone")
    if not (data or own or behaviour):
        raise BadInput("give --data with the public sets, --own with your labelled file, or both")
    part = "validation" if validation else "test"
    analyzer = Analyzer(models)
    answers, asked_of = public.Answers(analyzer), public.detectors_of(analyzer, names)
    figures: list[Figure] = []
    baseline: list[Figure] = []
    if own is not None:
        columns = {"text_column": text_column, "label_column": label_column, "positive": positive}
        labelled_rows = load_own(own, **columns, group_column=group_column, detector=names[0])
        rows = [
            Label(row.text, "own", row.key, where, "people", "own", row.label)
            for where, row in rows_by_part(split_sets({"own": labelled_rows}))
            if where == part
        ]
        if not rows:
            raise BadInput(f"there are no held-out rows to measure {names[0]} on")
        figures += answers.figures(rows, names, public.own_tests(names[0]))
    if data is not None:
        table = build_table(data)
        rows = [row for row in table if row.part == part]
        if detoxify:
            from comity_training.evaluation.detoxify import Detoxify

            figures += public.Answers(Detoxify()).figures(rows, Detoxify.detectors)
        else:
            figures += answers.figures(rows, asked_of)
            figures += public.evaluate_details(answers, rows, names)
            figures += public.evaluate_shortcuts(analyzer, models_folder(models), rows, names)
            shared = set(asked_of).intersection(Baseline.detectors)
            baseline += public.Answers(Baseline(table)).figures(rows, shared)
    if behaviour:
        trained = public.detectors_of(analyzer, ["toxicity"])
        figures += evaluate_behaviour(analyzer, [name for name in CATEGORIES if name in trained])
    _print(figures, baseline, as_json)


def _print(figures: Iterable["Figure"], baseline: Iterable["Figure"], as_json: bool) -> None:
    """Each figure, beside the same one of the TF-IDF baseline if there is one."""
    beside = {(one.data, one.measure): one.estimate for one in baseline}
    if not as_json:
        print("| Set | Measure | Rows | Value (95% interval) | TF-IDF |\n|---|---|---|---|---|")
    for name, measure, count, estimate in figures:
        other = beside.get((name, measure))
        if as_json:
            numbers = {k: None if math.isnan(v) else v for k, v in estimate._asdict().items()}
            numbers |= {"baseline": other.value} if other else {}
            print(json.dumps({"set": name, "measure": measure, "rows": count, **numbers}))
        else:
            print(f"| {name} | {measure} | {count} | {estimate} | {other or ''} |")
