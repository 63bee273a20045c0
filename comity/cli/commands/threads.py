"""`comity threads`."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from comity.cli import options
from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput, ComityError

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
    bool | None, options.reading("--day-first/--month-first", help="How to read 01/02/2026.")
]
_FINDINGS = ("flagged", "quoted_abuse", "not_constructive", "not_inclusive", "likely")
# Enough to fill the models' batches, and little enough for a progress bar to move.
_BATCH_MESSAGES = 200


def threads(
    sources: Sources,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML report.")
    ] = None,
    output: options.Output = None,
    output_format: options.OutputFormat = None,
    fail_on: Annotated[
        list[str] | None, Option(metavar="LABELS", help=f"Exit with 1 on {', '.join(_FINDINGS)}.")
    ] = None,
    limit: Limit = 30,
    bot: Bots = None,
    bots_file: BotsFile = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
    day_first: DayFirst = None,
    include_private: options.IncludePrivate = False,
    thresholds: options.Thresholds = None,
    sensitivity: options.Sensitivity = None,
    language: options.Language = None,
    models: options.Models = None,
    multilingual: options.Multilingual = True,
    device: options.Device = "auto",
    cpu_threads: options.Threads = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Assess conversations, and list those with the worst messages first.

    Exit codes: 1 for a --fail-on label, 2 for bad input or an unread text, 3 for other failures.
    """
    from comity.api.detectors import THRESHOLD_NAMES
    from comity.api.languages import language_code
    from comity.api.models import joined_versions
    from comity.cli import choices, scoring
    from comity.offline.files import open_output
    from comity.offline.files.columns import listed
    from comity.offline.threads.attention import Assessed
    from comity.offline.threads.output import write_results
    from comity.offline.threads.report.page import render_report
    from comity.offline.threads.sources.reading import Discussion, FileOptions, read_threads
    from comity.threads import THREAD_SCORES

    form = choices.output_format(output_format, output)
    failing = set(choices.names("--fail-on", fail_on, _FINDINGS))
    if report and os.path.realpath(report) == os.path.realpath(output or "-"):
        raise BadInput("--report and --output must go to different places")
    files = FileOptions(column, sheet, header, encoding, day_first, include_private)
    language = None if language is None else language_code(language)
    limits = choices.thresholds(thresholds, (*THREAD_SCORES, *THRESHOLD_NAMES))
    asked = {"bots": read_bots(bot, bots_file), "sensitivity": sensitivity, "language": language}
    failures: list[ComityError] = []
    assessed: list[Assessed] = []
    versions: dict[str, str] = {}

    def assess(batch: list[Discussion]) -> list[Assessed]:
        response = scorer.threads(batch, thresholds=limits, **asked)
        versions.update(joined_versions([versions, response["models"]]))
        return list(map(Assessed, batch, response["results"]))

    with scoring.job() as stack:
        # Opened first, so that a wrong path shows before the work is done.
        writing = partial(open_output, inputs=sources, private=include_private)
        stream = stack.enter_context(writing(output))
        page = stack.enter_context(writing(report)) if report else None
        local = {"device": device, "threads": cpu_threads, "multilingual": multilingual}
        scorer = scoring.open_scorer(stack, url, api_key, models, **local)
        found = read_threads(sources, files, limit=limit, on_failure=failures.append)
        answers = scoring.in_batches(found, lambda t: len(t.messages) / _BATCH_MESSAGES, assess)
        with scoring.progress_bar() as bar:
            for thread, answer in bar.track(answers, len(found), description="Assessing"):
                if isinstance(answer, ComityError):
                    failures.append(ComityError(f"thread {thread.id} is left out: {answer}"))
                else:
                    assessed.append(answer)
        write_results(assessed, stream, form)
        if page:
            # A report is passed on, so it names a file without the folders above it.
            names = [os.path.basename(s) if os.path.exists(s) else s for s in sources]
            analyze = partial(scorer.analyze, language=language)
            page.write(render_report(assessed, versions, names, analyze, len(failures)))
    if report:
        print(f"Wrote the report to {report}.", file=sys.stderr)
    raise_failures(failures)
    if any(failing & thread.findings for thread in assessed):
        raise typer.Exit(EXIT_FLAGGED)
    if failing and not assessed:
        raise BadInput("no thread was found, so nothing was assessed")
    if failing and (unread := [each.thread.id for each in assessed if each.has_unread_text]):
        raise BadInput(f"text in an unsupported language was not assessed in {listed(unread)}")


def read_bots(named: Sequence[str] | None, file: Path | None) -> list[str]:
    """The logins of `--bot` and `--bots-file`."""
    from comity.offline.files import read_logins

    return [*(named or ()), *(read_logins(file) if file else ())]


def raise_failures(failures: Sequence[ComityError]) -> None:
    """End with an error if part of the work is missing from what was written."""
    from comity.offline.files import printable

    if failures:
        raise ComityError("\nerror: ".join(printable(failure.message) for failure in failures))
