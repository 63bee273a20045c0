"""The benchmark's command line."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import psutil
import typer

from benchmarks import compare, flood, length, peers, review
from benchmarks.bench import CORES, ROOT, Bench, Table
from comity.api.limits import MAX_TEXT_BYTES
from comity.errors import ComityError

PARTS: dict[str, Callable[[Bench], Table]] = {
    "calm": compare.calm,
    "toxicr": compare.toxicr,
    "uncleared": compare.uncleared,
    "peers": peers.measure,
    "flood": flood.successes,
    "memory": flood.memory,
    "length": length.times,
    "waiting": length.waiting,
    "review": review.measure,
}


def _folder(text: str) -> Any:
    return typer.Option(help=text, exists=True, file_okay=False, resolve_path=True)


def benchmark(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(PARTS)}.")] = None,
    baseline: Annotated[Path, _folder("The checkout to compare with.")] = ROOT,
    data: Annotated[
        Path | None, _folder("From `comity-train fetch`. Without it, the comments are made up.")
    ] = None,
    infinity: Annotated[Path | None, _folder("A virtual environment with infinity-emb.")] = None,
    postgresql: Annotated[
        str | None, typer.Option(help="The URL of a spare database, for `review` to fill.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.05, help="The length of one turn.")] = 3,
    rounds: Annotated[int, typer.Option(min=1, help="Turns for each contender.")] = 4,
    longest_bytes: Annotated[int, typer.Option(min=1000, max=MAX_TEXT_BYTES)] = MAX_TEXT_BYTES,
) -> None:
    """Measure Comity on this Linux machine, which should be idle, and print Markdown tables."""
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"there is no part {min(unknown)!r}")
    bench = Bench(baseline, data, infinity, postgresql, seconds, rounds, longest_bytes)
    print(f"{CORES} cores of {_processor()}, with {'real' if data else 'made-up'} comments.")
    for name in parts or PARTS:
        start, others_s = monotonic(), _other_programs_s()
        print(f"\n## {name}\n")
        for number, row in enumerate(PARTS[name](bench)):
            print(f"| {' | '.join(map(str, row))} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        took_s = monotonic() - start
        others = max(0, _other_programs_s() - others_s) / took_s
        print(f"\nThis took {took_s:.0f} s, while other programs kept {others:.2f} cores busy.")


def _processor() -> str:
    """Its name, and the instructions that speed up 8-bit matrix products."""
    info = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"(?<=model name\t: ).+|\b(?:avx2|avx\w*vnni|amx_int8|i8mm)\b", info)
    return ", ".join(dict.fromkeys(names)) or os.uname().machine


def _other_programs_s() -> float:
    """CPU time that went to anything but the benchmark, whose own processes must have ended."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system + times.steal - sum(os.times()[:4]))


if __name__ == "__main__":
    try:
        typer.run(benchmark)
    except ComityError as error:
        sys.exit(f"error: {error.message}")
