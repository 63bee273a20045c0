"""Comments a second from this checkout's service, beside those from another checkout's."""

import subprocess
import sys
from contextlib import suppress
from itertools import islice, product, tee
from math import inf
from pathlib import Path
from statistics import mean
from typing import Any

import httpx

from benchmarks.bench import BULK, ROOT, SINGLE_CALLERS, Bench
from benchmarks.contenders import WARM_UP_S, Callers, Turn, figures_of
from benchmarks.processes import Server, comity_service

ROUTES = ("/v1/analyze", "/v1/toxicity")


def measure(bench: Bench) -> dict[str, Any]:
    assert bench.baseline is not None
    loads = {BULK: bench.bulk_callers, 1: SINGLE_CALLERS}
    with (
        comity_service(bench) as this,
        comity_service(bench, bench.baseline, bench.baseline_models) as baseline,
    ):
        servers = {"this": this, "baseline": baseline}
        cases = [
            {
                "route": route,
                "batch": batch,
                **compare_route(bench, servers, route, batch, loads[batch]),
            }
            for route, batch in product(ROUTES, loads)
        ]
        checkouts = {"this": _describe(ROOT, this), "baseline": _describe(bench.baseline, baseline)}
    return {"checkouts": checkouts, "cases": cases}


def compare_route(
    bench: Bench, servers: dict[str, Server], route: str, batch: int, callers: int
) -> dict[str, Any]:
    """`servers` has the sides "this" and "baseline"."""
    sides = {
        name: Callers(server, route, "texts", bench.texts, batch, callers)
        for name, server in servers.items()
    }
    for side in sides.values():
        side.take_turn(min(WARM_UP_S, bench.seconds), callers=min(callers, bench.cores))
    turns = paired_turns(sides, bench.rounds, bench.seconds)
    rates = {name: [turn.items_per_s for turn in taken] for name, taken in turns.items()}
    ratios = [ours / theirs for ours, theirs in zip(rates["this"], rates["baseline"], strict=True)]
    print(f"{route}, {batch} a request: {' '.join(f'{r:.3f}' for r in ratios)}", file=sys.stderr)
    overall = {name: mean(each) for name, each in rates.items()}
    return {
        **{
            name: {**figures_of(taken), "items_per_s": round(overall[name], 2)}
            for name, taken in turns.items()
        },
        "ratio": round(overall["this"] / overall["baseline"], 3),
        "round_ratios": [round(ratio, 3) for ratio in ratios],
    }


def paired_turns(sides: dict[str, Callers], rounds: int, seconds: float) -> dict[str, list[Turn]]:
    """In each round one side works for `seconds`, and then the other gets the same requests.

    Comments differ so much in cost that equal times on unequal requests would hide a difference
    of a few percent. The sides alternate in going first.
    """
    turns: dict[str, list[Turn]] = {name: [] for name in sides}
    first, second = sides
    requests = sides[first].requests
    for _ in range(rounds):
        sent, again = tee(requests)
        turns[first].append(turn := sides[first].take_turn(seconds, sent))
        turns[second].append(sides[second].take_turn(inf, islice(again, len(turn.samples))))
        first, second = second, first
    return turns


def _describe(checkout: Path, server: Server) -> dict[str, Any]:
    """The checkout's commit, and the models that its service says it runs."""
    commit = ""
    with suppress(FileNotFoundError):
        command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        commit = subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout
    with httpx.Client(base_url=server.target.url, trust_env=False, timeout=60) as client:
        answer = client.post("/v1/analyze", json={"texts": ["This is a stupid patch, idiot."]})
    return {
        "commit": commit.strip() or "unknown",
        "models": list(answer.json()["models"].values()),
        "memory": server.child.memory()._asdict(),
    }
