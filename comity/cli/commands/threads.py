"""`comity threads`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput, ComityError

if TYPE_CHECKING:
    from comity.inference.model import Device
    from comity.threads.batches import Assess

Sources = Annotated[
    list[str],
    Argument(
        help="Files (JSON, GitHub exports, mbox, CSV, XLSX; - for standard input), "
        "owner/repo#number, or owner/repo for its recent threads."
    ),
]
Limit = Annotated[int, Option(min=1, help="How many of a repository's threads to fetch.")]
Bots = Annotated[list[str] | None, Option(help="A further bot to leave out. Repeatable.")]
BotsFile = Annotated[Path | None, Option(help="A file that lists such bots.")]


def threads(
    sources: Sources,
    report: Annotated[Path | None, Option(help="Also write this HTML report.")] = None,
    form: Annotated[
        Literal["table", "jsonl", "csv"] | None,
        Option("--format", show_default="table, or by --output's name"),
    ] = None,
    output: Annotated[Path | None, Option(help="Write here instead of printing.")] = None,
    limit: Limit = 30,
    column: Annotated[str | None, Option(help="The column of a table that holds the text.")] = None,
    bot: Bots = None,
    bots_file: BotsFile = None,
    threshold: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Such as escalation=0.7. Repeatable.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(help="Exit with 1 on not_constructive, not_inclusive or likely. Repeatable."),
    ] = None,
    url: Annotated[str | None, Option(help="Ask this running service.")] = None,
    models: Annotated[
        Path | None, Option(envvar="COMITY_MODELS", help="Models that replace the bundled ones.")
    ] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(envvar="COMITY_DEVICE")] = "auto",
) -> None:
    """Assess conversations: constructive, inclusive, and likely to escalate."""
    from rich.console import Console
    from rich.progress import Progress

    from comity.files import open_output
    from comity.threads.attention import TROUBLES, Assessed
    from comity.threads.batches import assess_in_batches
    from comity.threads.output import write_results
    from comity.threads.report import render_report
    from comity.threads.sources.reading import read_threads

    failing = {label.strip() for labels in fail_on or () for label in labels.split(",")}
    if not failing <= set(TROUBLES):
        raise BadInput(f"--fail-on takes {', '.join(TROUBLES)}")
    if url and models and str(models) != os.environ.get("COMITY_MODELS"):
        raise BadInput("--models has no effect with --url: give it to `comity serve`")
    if report and str(report) == str(output or "-"):
        raise BadInput("--report and --output must go to different places")
    bots, thresholds = read_bots(bot, bots_file), _thresholds(threshold or ())

    failures: list[ComityError] = []
    assessed: list[Assessed] = []
    versions: dict[str, str] = {}
    with ExitStack() as stack:
        # Opened first, so that a wrong path shows before the work is done.
        stream = stack.enter_context(open_output(output, sources))
        page = stack.enter_context(open_output(report, sources)) if report else None
        found = read_threads(sources, column=column, limit=limit, on_failure=failures.append)
        assess = stack.enter_context(_assessing(url, models, device, bots, thresholds))
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Assessing", total=sum(len(thread.messages) for thread in found))
            for batch, used in assess_in_batches(found, assess, failures.append):
                assessed += batch
                versions |= used
                bar.advance(task, sum(len(thread.messages) for thread, _ in batch))
        write_results(assessed, stream, form or _form_of(output))
        if page:
            page.write(render_report(assessed, versions, [_shown(name) for name in sources]))
    if report:
        print(f"Wrote the report to {report}.", file=sys.stderr)
    raise_failures(failures)
    if any(failing.intersection(thread.troubles) for thread in assessed):
        raise typer.Exit(EXIT_FLAGGED)


def read_bots(named: Sequence[str] | None, file: Path | None) -> list[str]:
    """The logins of `--bot` and `--bots-file`."""
    from comity.files import read_logins

    return [*(named or ()), *(read_logins(file) if file else ())]


def raise_failures(failures: Sequence[ComityError]) -> None:
    """End with an error if part of the work is missing from what was written."""
    from comity.files import printable

    if failures:
        raise ComityError("\nerror: ".join(printable(failure.message) for failure in failures))


@contextmanager
def _assessing(
    url: str | None,
    models: Path | None,
    device: "Device",
    bots: list[str],
    thresholds: dict[str, float],
) -> Iterator["Assess"]:
    if url:
        from comity.client import Client

        with Client(url) as client:
            yield lambda batch: client.threads(batch, bots=bots, thresholds=thresholds)
    else:
        from comity.detectors.analyzer import Analyzer
        from comity.threads import ThreadAssessor, ThreadsRequest

        assessor, analyzer = ThreadAssessor(models), Analyzer(models, device=device)
        yield lambda batch: assessor.assess_locally(
            ThreadsRequest(threads=list(batch), bots=bots, thresholds=thresholds), analyzer
        )


def _thresholds(settings: Sequence[str]) -> dict[str, float]:
    thresholds = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        try:
            thresholds[name.strip()] = number = float(value)
        except ValueError:
            number = -1
        if not 0 <= number <= 1:
            raise BadInput(f"--threshold {setting!r} must be NAME=VALUE, with a value from 0 to 1")
    return thresholds


def _form_of(output: Path | None) -> Literal["table", "jsonl", "csv"]:
    suffix = output.suffix.lower() if output else ""
    return "csv" if suffix == ".csv" else "jsonl" if "json" in suffix else "table"


def _shown(source: str) -> str:
    """A report is passed on, so it names a file without the folders above it."""
    if source == "-":
        return "standard input"
    return os.path.basename(source) if os.path.exists(source) else source


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(threads)
