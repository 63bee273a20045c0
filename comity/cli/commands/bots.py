"""`comity bots`: classify GitHub accounts, with the options of RABBIT 2 and 3."""

import logging
import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from comity.errors import BadInput, Unavailable

Format = Literal["text", "csv", "jsonl"]
_GitHub = partial(Option, rich_help_panel="Asking GitHub")
_Output = partial(Option, rich_help_panel="Output")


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
    from comity.api.accounts import AccountResult, BotOptions
    from comity.bots.classifier import BotClassifier
    from comity.cli.scoring import job, progress_bar
    from comity.offline.bots.event_files import classify_files
    from comity.offline.bots.lookups import command_settings, look_up_logins
    from comity.offline.bots.output import write_results
    from comity.offline.files import open_output, read_logins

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
    files = {path: form for path, form in ((csv_file, "csv"), (json_file, "json")) if path}
    inputs = [*(events or ()), *([input_file] if input_file else ())]
    results: Iterable[AccountResult]
    finished: list[AccountResult] = []

    def saving_each() -> Iterator[AccountResult]:
        for result in results:
            finished.append(result)
            # A pipe cannot be written afresh, and supplied events are all classified at once.
            for path, form in files.items() if incremental and not events else ():
                if str(path) != "-" and (path.is_file() or not path.exists()):
                    with open_output(path, inputs) as stream:
                        write_results(finished, stream, form, names, explain)
            yield result

    with job() as stack:
        # Opened first, so that a bad path shows before any quota is spent.
        streams = {path: stack.enter_context(open_output(path, inputs)) for path in files}
        if events:
            results = classify_files(classifier, events, names, options)
            names = [result["login"] for result in results]
        else:
            settings = command_settings(key, wait=not no_wait)
            results = look_up_logins(classifier, names, options, settings)
        if output_format or not files:
            screen = stack.enter_context(open_output(None, inputs))
            write_results(saving_each(), screen, output_format or "text", names, explain)
        else:
            with progress_bar() as bar:
                list(bar.track(saving_each(), len(names), description="Accounts"))
        for path, form in files.items():
            write_results(finished, streams[path], form, names, explain)
    if errors := [result["error"] for result in finished if "error" in result]:
        causes = "; ".join({error["code"]: error["message"] for error in errors}.values())
        raise Unavailable(f"no answer for {len(errors)} of {len(finished)} accounts: {causes}")
