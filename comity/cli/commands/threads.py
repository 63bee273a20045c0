"""`comity threads`."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from comity.cli import options
from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput, ComityError

if TYPE_CHECKING:
    from comity.inference.model import Device
    from comity.offline.threads.batches import Assess
    from comity.offline.threads.report.excerpts import Analyze


Sources = Annotated[
    list[str],
    Argument(
        help="Files (JSON, mbox, CSV, XLSX, or exports of GitHub, GitLab, Gerrit or Discourse; "
        "- for standard input), owner/repo#number, or owner/repo for its recent threads."
    ),
]
Limit = Annotated[int, Option(min=1, help="How many of a repository's threads to fetch.")]
Bots = Annotated[
    list[str] | None, Option(metavar="LOGIN", help="A further bot to leave out. Repeatable.")
]
BotsFile = Annotated[Path | None, Option(help="A file that lists such bots.")]
DayFirst = Annotated[
    bool | None,
    Option(
        "--day-first/--month-first",
        help="How to read a date like 01/02/2026.",
        rich_help_panel=options.READING,
    ),
]


def threads(
    sources: Sources,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write this HTML report.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")
    ] = None,
    output_format: options.OutputFormat = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="LABELS", help="Exit with 1 on not_constructive, not_inclusive or likely."),
    ] = None,
    limit: Limit = 30,
    bot: Bots = None,
    bots_file: BotsFile = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
    day_first: DayFirst = None,
    thresholds: Annotated[
        list[str] | None,
        Option(
            "--thresholds",
            "--threshold",
            metavar="NAME=SCORE",
            help="As in escalation=0.7,toxicity=0.6. Also COMITY_THRESHOLDS.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    sensitivity: options.Sensitivity = None,
    language: options.Language = None,
    models: options.Models = None,
    multilingual: options.Multilingual = True,
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Option(envvar="COMITY_DEVICE", rich_help_panel=options.SCORING),
    ] = "auto",
    cpu_threads: Annotated[
        int | None,
        Option(
            "--threads",
            envvar="COMITY_THREADS",
            min=1,
            help="CPU threads.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Assess conversations: constructive, inclusive, and likely to escalate.

    Exit codes: 1 for a --fail-on label, 2 for bad input, 3 for other failures.
    """
    from rich.console import Console
    from rich.progress import Progress

    from comity.api.detectors import THRESHOLD_NAMES
    from comity.api.languages import language_code
    from comity.api.models import joined_versions
    from comity.cli.commands.analyze import choices
    from comity.offline.files import open_output
    from comity.offline.threads.attention import Assessed
    from comity.offline.threads.batches import assess_in_batches
    from comity.offline.threads.output import write_results
    from comity.offline.threads.report import render_report
    from comity.offline.threads.sources.reading import FileOptions, read_threads
    from comity.threads import THREAD_SCORES

    form = choices.output_format(output_format, str(output) if output else None)
    failing = _failing_labels(fail_on or ())
    url = choices.url(url, models)
    if report and os.path.realpath(report) == os.path.realpath(output or "-"):
        raise BadInput("--report and --output must go to different places")
    files = FileOptions(column, sheet, header, encoding, day_first)
    asked = {
        "bots": read_bots(bot, bots_file),
        "thresholds": choices.thresholds(thresholds or [], (*THREAD_SCORES, *THRESHOLD_NAMES)),
        "sensitivity": sensitivity,
        "language": None if language is None else language_code(language),
    }

    failures: list[ComityError] = []
    assessed: list[Assessed] = []
    versions: dict[str, str] = {}
    with ExitStack() as stack:
        # Opened first, so that a wrong path shows before the work is done.
        stream = stack.enter_context(open_output(output, sources))
        page = stack.enter_context(open_output(report, sources)) if report else None
        found = read_threads(sources, files, limit=limit, on_failure=failures.append)
        if url:
            assess, analyze = _through_service(url, api_key, asked, stack)
        else:
            assess, analyze = _in_process(models, multilingual, device, cpu_threads, asked)
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Assessing", total=sum(len(thread.messages) for thread in found))
            for batch, used in assess_in_batches(found, assess, failures.append):
                assessed += batch
                versions = joined_versions([versions, used])
                bar.advance(task, sum(len(thread.messages) for thread, _ in batch))
        write_results(assessed, stream, form)
        if page:
            page.write(render_report(assessed, versions, list(map(_shown, sources)), analyze))
    if report:
        print(f"Wrote the report to {report}.", file=sys.stderr)
    raise_failures(failures)
    if any(failing.intersection(thread.troubles) for thread in assessed):
        raise typer.Exit(EXIT_FLAGGED)


def read_bots(named: Sequence[str] | None, file: Path | None) -> list[str]:
    """The logins of `--bot` and `--bots-file`."""
    from comity.offline.files import read_logins

    return [*(named or ()), *(read_logins(file) if file else ())]


def raise_failures(failures: Sequence[ComityError]) -> None:
    """End with an error if part of the work is missing from what was written."""
    from comity.offline.files import printable

    if failures:
        raise ComityError("\nerror: ".join(printable(failure.message) for failure in failures))


def _through_service(
    url: str, api_key: str | None, asked: dict[str, Any], stack: ExitStack
) -> tuple["Assess", "Analyze"]:
    from comity.client import Client

    client = stack.enter_context(Client(url, api_key=api_key))
    return partial(client.threads, **asked), partial(client.analyze, language=asked["language"])


def _in_process(
    models: Path | None,
    multilingual: bool,
    device: "Device",
    cpu_threads: int | None,
    asked: dict[str, Any],
) -> tuple["Assess", "Analyze"]:
    from comity.detectors.analyzer import Analyzer
    from comity.threads import Thread, ThreadAssessor, ThreadsRequest, ThreadsResponse

    folder = models or os.environ.get("COMITY_MODELS") or None
    assessor = ThreadAssessor(folder)
    analyzer = Analyzer(folder, device=device, threads=cpu_threads, multilingual=multilingual)

    def assess(batch: Sequence[Thread]) -> ThreadsResponse:
        return assessor.assess_locally(ThreadsRequest(threads=list(batch), **asked), analyzer)

    return assess, partial(analyzer.analyze, language=asked["language"])


def _failing_labels(values: Sequence[str]) -> set[str]:
    from comity.offline.threads.attention import TROUBLES

    labels = set(re.findall(r"[^,\s]+", ",".join(values).lower().replace("-", "_")))
    if (values and not labels) or not labels <= set(TROUBLES):
        raise BadInput(f"--fail-on takes {', '.join(TROUBLES)}")
    return labels


def _shown(source: str) -> str:
    """A report is passed on, so it names a file without the folders above it."""
    if source == "-":
        return "standard input"
    return os.path.basename(source) if os.path.exists(source) else source


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(threads)
