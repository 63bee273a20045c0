"""`comity bots`: classify GitHub accounts, with the options of RABBIT 2 and 3."""

import logging
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import typer
from typer import Argument, Option

from comity.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from comity.api.accounts import AccountResult

Format = Literal["text", "csv", "jsonl"]
Save = Callable[[TextIO, "list[AccountResult]"], None]

_GitHub = partial(Option, rich_help_panel="Asking GitHub")
_Output = partial(Option, rich_help_panel="Output")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(bots)


def bots(
    logins: Annotated[list[str] | None, Argument(help="GitHub logins.")] = None,
    input_file: Annotated[
        str | None,
        Option("--input-file", "-i", metavar="FILE", help="Logins: one a line, or a table."),
    ] = None,
    events: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Read events from JSON and do not ask GitHub. Repeatable."),
    ] = None,
    min_events: Annotated[
        int, Option(min=1, max=300, help="An account with fewer events is Unknown.")
    ] = 5,
    use_login: Annotated[
        bool, Option("--use-login", help="Use the model that also reads the login.")
    ] = False,
    models: Annotated[
        Path | None, Option(envvar="COMITY_MODELS", help="Models that replace the bundled ones.")
    ] = None,
    key: Annotated[
        str | None, _GitHub("--key", "-k", help="A token, in place of COMITY_GITHUB_TOKEN.")
    ] = None,
    min_confidence: Annotated[
        float, _GitHub(min=0, max=1, help="Fetch no more pages once this confident.")
    ] = 1.0,
    max_queries: Annotated[
        int, _GitHub(min=1, max=3, help="The most pages of 100 events for an account.")
    ] = 3,
    no_wait: Annotated[
        bool, _GitHub("--no-wait", help="Report a rate limit as an error; do not wait it out.")
    ] = False,
    log: Annotated[bool, _GitHub("-v", help="Log each request on standard error.")] = False,
    explain: Annotated[
        bool,
        _Output("--features", "--verbose", help="Add the number of events and the features."),
    ] = False,
    output_format: Annotated[
        Format | None, _Output("--format", "-f", help="For standard output; text by default.")
    ] = None,
    csv_file: Annotated[Path | None, _Output("--csv", help="Save the results as CSV.")] = None,
    json_file: Annotated[Path | None, _Output("--json", help="Save the results as JSON.")] = None,
    incremental: Annotated[
        bool, _Output("--incremental", help="Save the files after each account.")
    ] = False,
) -> None:
    """Tell whether GitHub accounts are bots, from their recent public activity."""
    from comity.api.accounts import BotOptions
    from comity.bots.classifier import BotClassifier
    from comity.offline.bots import output
    from comity.offline.bots.event_files import read_accounts
    from comity.offline.bots.lookups import command_settings, look_up_logins
    from comity.offline.files import read_logins

    names = [login.strip().removeprefix("@") for login in logins or ()]
    names += read_logins(input_file) if input_file else []
    if input_file and not names:
        raise BadInput(f"{input_file} holds no logins")
    if not names and not events:
        raise BadInput("give logins, --input-file or --events")
    if math.isnan(min_confidence):
        raise BadInput("--min-confidence must be a number from 0 to 1")
    if not events and min_events > 100 * max_queries:
        raise BadInput(
            f"--max-queries {max_queries} fetches at most {100 * max_queries} events, "
            f"so every user would be Unknown with --min-events {min_events}"
        )
    if csv_file and json_file and csv_file.resolve() == json_file.resolve():
        raise BadInput("--csv and --json name the same file")
    if log:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("comity.github").setLevel(logging.DEBUG)
    options = BotOptions(
        explain=explain,
        use_login=use_login,
        min_events=min_events,
        min_confidence=min_confidence,
        max_queries=max_queries,
    )
    classifier = BotClassifier(models)
    results: Iterable[AccountResult]
    if events:
        accounts = read_accounts(events, names)
        names = [account.login for account in accounts]
        results = classifier.classify_offline(accounts, options)["results"]
    else:
        results = look_up_logins(
            classifier, names, options, command_settings(key, wait=not no_wait)
        )

    files: dict[Path, Save] = {}
    if csv_file:
        files[csv_file] = partial(output.write_csv, explain=explain)
    if json_file:
        files[json_file] = output.write_json
    inputs = [*(events or ()), *([input_file] if input_file else ())]
    shown = _shown(results, names, output_format or (None if files else "text"), explain, inputs)
    # Supplied events are all classified at once, so there is nothing to save on the way.
    _raise_failures(_saved(shown, files, inputs, incremental and not events))


def _shown(
    results: "Iterable[AccountResult]",
    logins: Sequence[str],
    output_format: Format | None,
    explain: bool,
    inputs: Sequence[str],
) -> "Iterable[AccountResult]":
    """Pass the results on, printing each; or with no format, a progress bar."""
    from rich.console import Console
    from rich.progress import track

    from comity.offline.bots.output import LinesWriter, TableWriter, TextWriter
    from comity.offline.files import open_output

    if output_format is None:
        quiet = not sys.stderr.isatty()
        yield from track(
            results, "Accounts", len(logins), console=Console(stderr=True), disable=quiet
        )
        return
    with open_output(None, inputs) as stream:
        writer: TextWriter | TableWriter | LinesWriter
        if output_format == "text":
            writer = TextWriter(stream, logins)
        else:
            writer = TableWriter(stream, explain) if output_format == "csv" else LinesWriter(stream)
        for result in results:
            writer.write(result)
            stream.flush()
            yield result


def _saved(
    results: "Iterable[AccountResult]",
    files: dict[Path, Save],
    inputs: Sequence[str],
    incremental: bool,
) -> "list[AccountResult]":
    from comity.offline.files import open_output

    finished: list[AccountResult] = []
    with ExitStack() as stack:
        # Opened first, so that a bad path shows before any quota is spent.
        streams = {path: stack.enter_context(open_output(path, inputs)) for path in files}
        for result in results:
            finished.append(result)
            for path, save in files.items():
                # A pipe cannot be written afresh.
                if incremental and str(path) != "-" and (path.is_file() or not path.exists()):
                    with open_output(path) as stream:
                        save(stream, finished)
        for path, save in files.items():
            save(streams[path], finished)
    return finished


def _raise_failures(results: "list[AccountResult]") -> None:
    errors = [result["error"] for result in results if "error" in result]
    if errors:
        examples = {error["code"]: error["message"] for error in errors}
        counts = Counter(error["code"] for error in errors)
        causes = "; ".join(examples[code] for code, _ in counts.most_common())
        raise Unavailable(f"no answer for {len(errors)} of {len(results)} accounts: {causes}")
