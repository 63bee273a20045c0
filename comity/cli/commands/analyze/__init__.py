"""`comity analyze`."""

from typing import Annotated

import typer
from typer import Argument, Option

from comity.api.detectors import DETECTORS
from comity.cli import options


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
            help="CSV, TSV, XLSX, JSON, JSON Lines, text, mbox or an API's export; - for stdin.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Written whole or not at all."),
    ] = None,
    output_format: options.OutputFormat = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="LABELS", help="Exit with 1 if a text has one, as in toxic,uncivil."),
    ] = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
    input_format: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="csv, xlsx, json, mbox, text (a comment a line) or document (one comment).",
            rich_help_panel=options.READING,
        ),
    ] = None,
    detectors: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help=f"Of {', '.join(DETECTORS)}.",
            show_default="tone,incivility,toxicity",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    thresholds: Annotated[
        list[str] | None,
        Option(
            "--thresholds",
            "--threshold",
            metavar="NAME=SCORE",
            help="As in toxicity=0.7,incivility=0.6. Also COMITY_THRESHOLDS.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    sensitivity: options.Sensitivity = None,
    language: options.Language = None,
    models: options.Models = None,
    multilingual: options.Multilingual = True,
    device: Annotated[
        str,
        Option(envvar="COMITY_DEVICE", help="auto, cpu or cuda.", rich_help_panel=options.SCORING),
    ] = "auto",
    threads: Annotated[
        int | None,
        Option(
            envvar="COMITY_THREADS", min=1, help="CPU threads.", rich_help_panel=options.SCORING
        ),
    ] = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Score comments or a file of them. No server is needed.

    Exit codes: 1 for a --fail-on label, 2 for bad input or an unscored row, 3 for other failures.
    """
    from comity.cli.commands.analyze import choices, job

    failing = choices.failing_labels(fail_on or [])
    status = job.run(
        job.InputOptions(texts or [], input_path, column, sheet, header, encoding, input_format),
        job.ScoringOptions(
            choices.detectors(detectors or [], failing),
            choices.thresholds(thresholds or []),
            sensitivity,
            language,
            models,
            multilingual,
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
