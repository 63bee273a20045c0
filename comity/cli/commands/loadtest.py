"""`comity loadtest`."""

import math
import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from comity.cli.running import EXIT_FLAGGED
from comity.errors import BadInput

_EXIT_INTERRUPTED = 130
_PLOT_FORMATS = (".png", ".svg", ".pdf")
_Load = partial(Option, rich_help_panel="Load")


def _finite(value: Any) -> Any:
    if not all(map(math.isfinite, value if isinstance(value, list) else [value or 0])):
        raise typer.BadParameter("must be a finite number")
    return value


def _number(text: str, panel: str, least: float = 0, most: float | None = None) -> Any:
    return Option(help=text, rich_help_panel=panel, min=least, max=most, callback=_finite)


def loadtest(
    url: Annotated[
        str,
        Option(
            envvar="COMITY_URL",
            help="http://HOST:3000 or grpc://HOST:50051; https:// or grpcs:// for TLS.",
        ),
    ],
    route: Annotated[
        list[str] | None,
        Option(
            help="analyze (the default), tone, incivility, toxicity, bots, threads, moderations, "
            "perspective or all. Repeat it to test several, one after another."
        ),
    ] = None,
    api_key: Annotated[
        str | None, Option(envvar="COMITY_API_KEY", help="One of the service's keys.")
    ] = None,
    ca_file: Annotated[
        Path | None,
        Option(envvar="COMITY_CA_FILE", help="PEM certificates to trust for TLS."),
    ] = None,
    concurrency: Annotated[
        list[int] | None,
        _number(
            "Callers that each wait for an answer, 8 by default. Repeatable.", "Load", 1, 10_000
        ),
    ] = None,
    rate: Annotated[
        list[float] | None,
        _number("Requests a second, however slow the answers. Repeatable.", "Load", 0.01, 100_000),
    ] = None,
    batch: Annotated[int, _number("Texts, accounts or threads a request.", "Load", 1, 1000)] = 1,
    duration: Annotated[float, _number("Seconds measured in each stage.", "Load", 0.1)] = 30,
    warm_up: Annotated[float, _number("Seconds of load before measuring.", "Load")] = 2,
    timeout: Annotated[float, _number("Seconds to wait for one answer.", "Load", 0.001)] = 30,
    input_file: Annotated[
        Path | None,
        _Load("--input", help="Your own texts, in any file that `comity analyze` reads."),
    ] = None,
    column: Annotated[str | None, _Load(help="The text column of --input.")] = None,
    seed: Annotated[int, _number("Chooses the texts and their order.", "Load")] = 0,
    max_p50_ms: Annotated[float | None, _number("Highest median latency.", "Objectives")] = None,
    max_p95_ms: Annotated[float | None, _number("Highest 95th percentile.", "Objectives")] = None,
    max_p99_ms: Annotated[float | None, _number("Highest 99th percentile.", "Objectives")] = None,
    max_error_rate: Annotated[
        float | None, _number("Highest share of failures; 0.01 is 1%.", "Objectives", 0, 1)
    ] = None,
    min_throughput: Annotated[
        float | None, _number("Fewest texts, accounts or threads a second.", "Objectives")
    ] = None,
    json_file: Annotated[
        Path | None,
        Option("--json", help="Write the report as JSON; - prints it in place of the table."),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw throughput and latency to a .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Load-test a running service. Exits with 1 when an objective is missed."""
    # gRPC would log each failed connection, which the report already counts.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from comity.loadtest import report, routes, samples
    from comity.loadtest.scenario import Stage, Target
    from comity.loadtest.session import run_stages
    from comity.loadtest.summary import Objectives

    if concurrency and rate:
        raise BadInput("give --concurrency or --rate, not both")
    if column and not input_file:
        raise BadInput("--column needs --input")
    if plot and plot.suffix.lower() not in _PLOT_FORMATS:
        raise BadInput(f"--plot must end in one of {', '.join(_PLOT_FORMATS)}")
    if plot and not find_spec("matplotlib"):
        raise BadInput("--plot needs matplotlib: install Comity's `plot` extra, or use --json")
    print_json = str(json_file) == "-"
    for output in filter(None, (plot, None if print_json else json_file)):
        _check_writable(output, input_file)

    key = (api_key or "").strip() or None
    target = Target(url.strip(), key, str(ca_file) if ca_file else None, timeout)
    loads = [(None, each) for each in rate] if rate else [(n, None) for n in concurrency or [8]]
    stages = [
        Stage(name, batch, duration, warm_up, *load)
        for name in routes.choose_routes(route or ["analyze"], batch, target.is_grpc)
        for load in loads
    ]
    if input_file:
        texts = routes.sample_file(input_file, column, seed)
    else:
        texts = samples.comments(routes.MAX_TEXTS, seed)
    objectives = Objectives(max_p50_ms, max_p95_ms, max_p99_ms, max_error_rate, min_throughput)

    results, interrupted = run_stages(target, stages, texts, objectives, seed)

    document = report.as_json(target.url, objectives, results, interrupted)
    if print_json:
        print(document, flush=True)
    else:
        report.print_table(results)
    for note in report.notes(results):
        print(note, file=sys.stderr)
    try:
        if json_file and not print_json:
            json_file.write_text(document + "\n", encoding="utf-8")
        if plot:
            report.save_plot(results, plot)
    except OSError as error:
        raise BadInput(f"cannot write the report: {error}") from error
    if interrupted:
        print("interrupted: the figures cover the time until then", file=sys.stderr)
        raise typer.Exit(_EXIT_INTERRUPTED)
    if any(result.missed for result in results):
        raise typer.Exit(EXIT_FLAGGED)


def _check_writable(output: Path, input_file: Path | None) -> None:
    """Fail before the test, so that its results are not lost at the end."""
    if input_file and output.resolve() == input_file.resolve():
        raise BadInput(f"{output} is the input; write the report elsewhere")
    if output.is_dir():
        raise BadInput(f"cannot write {output}: it is a folder")
    if not output.parent.is_dir():
        raise BadInput(f"cannot write {output}: the folder {output.parent} does not exist")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise BadInput(f"cannot write {output}: permission denied")
