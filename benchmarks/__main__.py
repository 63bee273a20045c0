"""The benchmark's command line."""

import platform
import sys
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Annotated, Any

import onnxruntime
import typer

from benchmarks import corpus, machine, report, results
from benchmarks.bench import ROOT, Bench, Peer
from benchmarks.results import Part
from comity.api.limits import MAX_ITEMS, MAX_TEXT_BYTES
from comity.artifacts import bundled_models, find_model, verify_model
from comity.cli.running import EXIT_BAD_INPUT, EXIT_FAILED
from comity.errors import BadInput, ComityError

# The conditions that a part's figures do not depend on.
_IRRELEVANT = {
    Part.text: {"Accounts"},
    Part.imported: {"Accounts", "Models"},
    Part.languages: {"Accounts"},
    Part.bots: {"Texts"},
    Part.overload: {"Accounts", "Turns"},
    Part.sharing: {"Accounts", "Turns"},
    Part.length: {"Accounts", "Turns"},
    Part.soak: {"Turns"},
    Part.review: {"Accounts", "Turns"},
    Part.compare: {"Accounts"},
}


def _folder(text: str) -> Any:
    return typer.Option(help=text, exists=True, file_okay=False, resolve_path=True)


def benchmark(
    parts: Annotated[
        list[Part] | None, typer.Argument(help="All by default; `compare` needs --baseline.")
    ] = None,
    data: Annotated[
        Path | None, _folder("From `comity-train fetch`: use real comments, not made-up ones.")
    ] = None,
    accounts: Annotated[
        Path | None, _folder("JSON files with `login` and `events`, in place of made-up accounts.")
    ] = None,
    models: Annotated[Path | None, _folder("Models to use in place of the bundled ones.")] = None,
    baseline: Annotated[
        Path | None, _folder("Another checkout, for `compare`, `overload` and `length`.")
    ] = None,
    baseline_models: Annotated[
        Path | None, _folder("Models for the baseline to serve in place of its own.")
    ] = None,
    without: Annotated[
        list[Peer] | None, typer.Option(help="A peer to leave out. Repeatable.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.1, help="One contender's turn.")] = 3,
    rounds: Annotated[int, typer.Option(min=1, help="Turns for each contender.")] = 3,
    overload_seconds: Annotated[float, typer.Option(min=0.5, help="One surge.")] = 10,
    soak_seconds: Annotated[float, typer.Option(min=1)] = 600,
    soak_rate: Annotated[float, typer.Option(min=0.1, help="Requests a second.")] = 50,
    longest_bytes: Annotated[int, typer.Option(min=1000, max=MAX_TEXT_BYTES)] = MAX_TEXT_BYTES,
    longest_thread: Annotated[int, typer.Option(min=10, max=MAX_ITEMS)] = MAX_ITEMS,
    review_seconds: Annotated[float, typer.Option(min=0.1, help="Of deliveries.")] = 60,
    review_flags: Annotated[int, typer.Option(min=1, help="Flags in the queue.")] = 100_000,
    postgresql: Annotated[
        str | None, typer.Option(help="The URL of an empty database, for `review` to fill.")
    ] = None,
    peers: Annotated[
        Path,
        typer.Option(resolve_path=True, help="Where infinity-emb and rabbit-ng are installed."),
    ] = ROOT / ".tools" / "peers",
    output: Annotated[
        Path, typer.Option(help="The folder for each part's JSON, and results.md.")
    ] = Path("runs/benchmark"),
) -> None:
    """Measure Comity and its peers on this machine, which should be idle.

    Exits with 3 when a part or a peer could not be measured.
    """
    chosen = dict.fromkeys(parts or [part for part in Part if baseline or part != Part.compare])
    if Part.compare in chosen and not (baseline and (baseline / "comity/__main__.py").is_file()):
        raise BadInput("`compare` needs --baseline, the top folder of another checkout of Comity")
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="comity-benchmark-") as logs:
        shared = Bench(
            texts=[],
            data=data,
            accounts=corpus.load_accounts(accounts),
            models=models or bundled_models(),
            baseline=baseline,
            baseline_models=baseline_models,
            peers=peers,
            without=frozenset(without or ()),
            logs=Path(logs),
            seconds=seconds,
            rounds=rounds,
            overload_seconds=overload_seconds,
            soak_seconds=soak_seconds,
            soak_rate=soak_rate,
            longest_bytes=longest_bytes,
            longest_thread=longest_thread,
            review_seconds=review_seconds,
            review_flags=review_flags,
            postgresql=postgresql,
        )
        # Read before the first part, so that a missing file does not end a long run halfway.
        texts = {part: _texts(part, data) for part in chosen}
        measured = {}
        for part in chosen:
            source, comments = texts[part]
            bench = replace(shared, texts=comments)
            conditions = _conditions(bench, part, source, "real" if accounts else "made-up")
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


def _texts(part: Part, data: Path | None) -> tuple[str, list[str]]:
    """The name of a part's comments, and the comments."""
    if data and part in (Part.compare, Part.languages):
        return "calm_threads", corpus.load_calm_comments(data)
    return "ToxiCR" if data else "made-up", corpus.load_texts(data)


def _measure(bench: Bench, part: Part) -> dict[str, Any]:
    print(f"measuring {part}", file=sys.stderr)
    start, others = monotonic(), machine.OtherPrograms()
    figures = import_module(f"benchmarks.parts.{part}").measure(bench)
    print(f"measured {part} in {monotonic() - start:.0f} s", file=sys.stderr)
    return {**figures, "other_programs_cores": others.cores()}


def _conditions(bench: Bench, part: Part, texts: str, accounts: str) -> dict[str, str]:
    models = ("tone", "incivility", "toxicity", "bots")
    events = mean(len(account["events"]) for account in bench.accounts)
    packages = [f"{name} {version(name)}" for name in ("comity", "torch", "transformers")]
    conditions = {
        "Machine": machine.describe(),
        "Software": f"Python {platform.python_version()}, {', '.join(packages)}, "
        f"onnxruntime {onnxruntime.__version__}",
        "Models": ", ".join(verify_model(find_model(n, bench.models)).version for n in models),
        "Texts": f"{len(bench.texts):,} distinct {texts} comments, "
        f"{mean(map(len, bench.texts)):.0f} characters on average",
        "Accounts": f"{len(bench.accounts)} {accounts}, {events:.0f} events on average",
        "Turns": f"{bench.rounds} of {bench.seconds:g} s for each contender",
    }
    return {name: value for name, value in conditions.items() if name not in _IRRELEVANT[part]}


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(benchmark)
    try:
        app(prog_name="python -m benchmarks")
    except ComityError as error:
        print(f"error: {error.message}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
