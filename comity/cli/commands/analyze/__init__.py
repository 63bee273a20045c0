"""`comity analyze`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

_READING = "Reading a file"
_SCORING = "Scoring"


def analyze(
    texts: Annotated[
        list[str] | None, Argument(metavar="[TEXT]...", help="Comments to score.")
    ] = None,
    input_path: Annotated[
        str | None,
        Option(
            "--input",
            "-i",
            metavar="FILE",
            help="CSV, TSV, XLSX, JSON, JSON Lines, text, mbox or a GitHub export; - for stdin.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Written whole or not at all."),
    ] = None,
    output_format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="table|jsonl|csv",
            help="The output's format.",
            show_default="by --output's extension, else table",
        ),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="LABELS", help="Exit with 1 if a text has one, as in toxic,uncivil."),
    ] = None,
    column: Annotated[
        str | None,
        Option(metavar="NAME", help="The column that holds the text.", rich_help_panel=_READING),
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet.", rich_help_panel=_READING)
    ] = None,
    header: Annotated[
        bool | None,
        Option(help="Whether the table has a header row.", rich_help_panel=_READING),
    ] = None,
    encoding: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For a file that is not in UTF-8, UTF-16 or Windows-1252.",
            rich_help_panel=_READING,
        ),
    ] = None,
    input_format: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="csv, xlsx, json, mbox, text (a comment a line) or document (one comment).",
            rich_help_panel=_READING,
        ),
    ] = None,
    detectors: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="Of tone, incivility, toxicity, discrimination and usefulness.",
            show_default="tone,incivility,toxicity",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    thresholds: Annotated[
        list[str] | None,
        Option(
            "--thresholds",
            "--threshold",
            metavar="NAME=SCORE",
            help="As in toxicity=0.7,incivility=0.6. Also COMITY_THRESHOLDS.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    models: Annotated[
        Path | None,
        Option(
            help="A folder of models that replace the bundled ones by name. Also COMITY_MODELS.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    device: Annotated[
        str, Option(envvar="COMITY_DEVICE", help="auto, cpu or cuda.", rich_help_panel=_SCORING)
    ] = "auto",
    threads: Annotated[
        int | None,
        Option(envvar="COMITY_THREADS", min=1, help="CPU threads.", rich_help_panel=_SCORING),
    ] = None,
    url: Annotated[
        str | None,
        Option(
            help="Ask this running service, and load no model. Also COMITY_URL.",
            rich_help_panel=_SCORING,
        ),
    ] = None,
    api_key: Annotated[
        str | None,
        Option(envvar="COMITY_API_KEY", help="The key for --url.", rich_help_panel=_SCORING),
    ] = None,
) -> None:
    """Score comments or a file of them. No server is needed.

    Exit codes: 1 for a --fail-on label, 2 for bad input or an unscored row, 3 for other failures.
    """
    from comity.cli.commands.analyze import choices, job

    failing = choices.failing_labels(fail_on or [])
    status = job.run(
        job.Reading(texts or [], input_path, column, sheet, header, encoding, input_format),
        job.Scoring(
            choices.detectors(detectors or [], failing),
            choices.thresholds(thresholds or []),
            models,
            device,
            threads,
            choices.url(url, models),
            api_key,
        ),
        output,
        choices.output_format(output_format, output),
        failing,
    )
    raise typer.Exit(status)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(analyze)
