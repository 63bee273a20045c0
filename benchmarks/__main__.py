"""The benchmark's command line."""

import platform
import resource
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Annotated, Any

import onnxruntime
import typer

from benchmarks import corpus, machine, report, results, targets
from benchmarks.bench import ROOT, Bench
from benchmarks.results import Part
from comity.api.limits import MAX_ITEMS, MAX_TEXT_BYTES
from comity.artifacts import bundled_models, find_model, verify_model
from comity.cli.running import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_FLAGGED
from comity.errors import ComityError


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
    seconds: Annotated[float, typer.Option(min=0.1, help="One contender's turn.")] = 3,
    rounds: Annotated[int, typer.Option(min=1, help="Turns for each contender.")] = 3,
    overload_seconds: Annotated[float, typer.Option(min=0.5, help="One surge.")] = 10,
    soak_seconds: Annotated[float, typer.Option(min=1)] = 600,
    soak_rate: Annotated[float, typer.Option(min=0.1, help="Requests a second.")] = 50,
    longest_bytes: Annotated[int, typer.Option(min=1000, max=MAX_TEXT_BYTES)] = MAX_TEXT_BYTES,
    longest_thread: Annotated[int, typer.Option(min=10, max=MAX_ITEMS)] = MAX_ITEMS,
    peers: Annotated[
        Path,
        typer.Option(resolve_path=True, help="Where infinity-emb and rabbit-ng are installed."),
    ] = ROOT / ".tools" / "peers",
    output: Annotated[
        Path, typer.Option(help="The folder for each part's JSON, and results.md.")
    ] = Path("runs/benchmark"),
) -> None:
    """Measure Comity and its peers on this machine, which should be idle.

    Exits with 1 when a target is missed, and with 3 when a part or a peer could not be measured.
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
        conditions = _conditions(
            bench, "ToxiCR" if data else "made-up", "real" if accounts else "made-up"
        )
        chosen = dict.fromkeys(parts or Part)
        measured = {}
        for part in chosen:
            try:
                measured[part.value] = {"conditions": conditions, **_measure(bench, part)}
            except ComityError as error:
                print(f"error: {part}: {error.message}", file=sys.stderr)
            else:
                results.save(output, part, measured[part])
    if measured:
        print(report.markdown(measured), end="")
    if len(measured) < len(chosen) or any(part.get("skipped") for part in measured.values()):
        raise typer.Exit(EXIT_FAILED)
    if not all(verdict.met for verdict in targets.verdicts(measured)):
        raise typer.Exit(EXIT_FLAGGED)


def _measure(bench: Bench, part: Part) -> dict[str, Any]:
    print(f"measuring {part}", file=sys.stderr)
    start, bystanders = monotonic(), machine.Bystanders()
    figures = import_module(f"benchmarks.parts.{part}").measure(bench)
    print(f"measured {part} in {monotonic() - start:.0f} s", file=sys.stderr)
    return {**figures, "other_programs_cores": bystanders.cores()}


def _conditions(bench: Bench, texts: str, accounts: str) -> dict[str, str]:
    models = ("tone", "incivility", "toxicity", "bots")
    events = mean(len(account["events"]) for account in bench.accounts)
    packages = [f"{name} {version(name)}" for name in ("comity", "torch", "transformers")]
    return {
        "Machine": machine.describe(),
        "Software": f"Python {platform.python_version()}, {', '.join(packages)}, "
        f"onnxruntime {onnxruntime.__version__}",
        "Models": ", ".join(verify_model(find_model(n, bench.models)).version for n in models),
        "Texts": f"{len(bench.texts):,} distinct {texts} comments, "
        f"{mean(map(len, bench.texts)):.0f} characters on average",
        "Accounts": f"{len(bench.accounts)} {accounts}, {events:.0f} events on average",
        "Turns": f"{bench.rounds} of {bench.seconds:g} s for each contender",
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
