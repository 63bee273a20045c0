"""The benchmark's command line."""

import json
import platform
import re
import resource
import sys
from enum import StrEnum
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from benchmarks import corpus, report
from benchmarks.bench import ROOT, Bench
from comity.artifacts import bundled_models, find_model, verify_model
from comity.cli.running import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_FLAGGED
from comity.errors import ComityError
from comity.serving.limits import MAX_ITEMS, MAX_TEXT_BYTES


class Part(StrEnum):
    text = "text"
    bots = "bots"
    overload = "overload"
    length = "length"
    soak = "soak"


def _folder(text: str) -> Any:
    return typer.Option(help=text, exists=True, file_okay=False, resolve_path=True)


def benchmark(
    parts: Annotated[list[Part] | None, typer.Argument(help="All of them by default.")] = None,
    data: Annotated[
        Path | None, _folder("From `comity-train fetch`: use ToxiCR's comments, not made-up ones.")
    ] = None,
    accounts: Annotated[
        Path | None, _folder("JSON files with `login` and `events`, in place of made-up accounts.")
    ] = None,
    models: Annotated[Path | None, _folder("Models to use in place of the bundled ones.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, help="One contender's turn.")] = 5,
    rounds: Annotated[int, typer.Option(min=1, help="Turns for each contender.")] = 3,
    overload_seconds: Annotated[float, typer.Option(min=0.5)] = 10,
    soak_seconds: Annotated[float, typer.Option(min=1)] = 600,
    soak_rate: Annotated[float, typer.Option(min=0.1, help="Requests a second.")] = 10,
    longest_bytes: Annotated[int, typer.Option(min=1000, max=MAX_TEXT_BYTES)] = MAX_TEXT_BYTES,
    longest_thread: Annotated[int, typer.Option(min=10, max=MAX_ITEMS)] = MAX_ITEMS,
    peers: Annotated[
        Path,
        typer.Option(resolve_path=True, help="Where infinity-emb and rabbit-ng are installed."),
    ] = ROOT / ".tools" / "peers",
    output: Annotated[
        Path, typer.Option(help="The folder for results.json and results.md.")
    ] = Path("runs/benchmark"),
) -> None:
    """Measure Comity and its peers on this machine, which should be idle.

    Exits with 1 when a target is missed, and with 3 when a part could not be measured.
    """
    output.mkdir(parents=True, exist_ok=True)
    _allow_many_connections()
    with TemporaryDirectory(prefix="comity-benchmark-") as logs:
        bench = Bench(
            texts=corpus.load_texts(data),
            accounts=corpus.load_accounts(accounts),
            models=models or bundled_models(),
            peers=peers,
            logs=Path(logs),
            seconds=seconds,
            rounds=rounds,
            overload_seconds=overload_seconds,
            soak_seconds=soak_seconds,
            soak_rate=soak_rate,
            longest_bytes=longest_bytes,
            longest_thread=longest_thread,
        )
        conditions = _conditions(bench, "ToxiCR" if data else "made-up")
        run: dict[str, Any] = {"conditions": conditions, "parts": {}, "failures": {}}
        for part in dict.fromkeys(parts or Part):
            print(f"measuring {part}", file=sys.stderr)
            try:
                run["parts"][part] = import_module(f"benchmarks.parts.{part}").measure(bench)
            except ComityError as error:
                run["failures"][part] = error.message
            (output / "results.json").write_text(json.dumps(run, indent=2) + "\n", "utf-8")
            (output / "results.md").write_text(report.markdown(run), "utf-8")
    print(report.markdown(run), end="")
    if run["failures"]:
        raise typer.Exit(EXIT_FAILED)
    if not all(verdict.met for verdict in report.verdicts(run["parts"])):
        raise typer.Exit(EXIT_FLAGGED)


def _conditions(bench: Bench, source: str) -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    models = ("tone", "incivility", "toxicity", "bots")
    events = mean(len(account["events"]) for account in bench.accounts)
    return {
        "machine": f"{bench.cores} cores of {named[1] if named else platform.machine()}",
        "software": f"Python {platform.python_version()}, Comity {version('comity')}",
        "models": ", ".join(verify_model(find_model(n, bench.models)).version for n in models),
        "texts": f"{len(bench.texts):,} {source} comments, "
        f"{mean(map(len, bench.texts)):.0f} characters on average",
        "accounts": f"{len(bench.accounts)}, {events:.0f} events on average",
        "turns": f"{bench.rounds} of {bench.seconds:g} s",
    }


def _allow_many_connections() -> None:
    """For the overload part, here and in the service, which inherits the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(benchmark)
    try:
        app(prog_name="python -m benchmarks")
    except ComityError as error:
        print(f"error: {error.message}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
