"""Comments a second from this checkout's service, beside those from another checkout's."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product, tee
from math import inf
from pathlib import Path
from statistics import mean
from typing import Any

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import corpus
from benchmarks.bench import BULK, ROOT, SINGLE_CALLERS, Bench
from benchmarks.contenders import WARM_UP_S, Callers, Turn, figures_of
from benchmarks.processes import Server, comity_service

ROUTES = ("/v1/analyze", "/v1/toxicity")


def measure(bench: Bench) -> dict[str, Any]:
    """Each case gets new services and sends no text twice, so that no cache can help."""
    assert bench.baseline is not None
    loads = {BULK: bench.bulk_callers, 1: SINGLE_CALLERS}
    plans = {"calm_threads" if bench.data else "made-up": (bench.texts, product(ROUTES, loads))}
    if bench.data:
        heated = corpus.load_texts(bench.data)
        plans["ToxiCR"] = heated, product(ROUTES[1:], loads)
        plans["never cleared"] = corpus.never_cleared(heated, bench.models), product(ROUTES, [BULK])
    cases = []
    for name, (texts, requests) in plans.items():
        for route, batch in requests:
            with (
                comity_service(bench) as this,
                comity_service(bench, bench.baseline, bench.baseline_models) as baseline,
            ):
                servers = {"this": this, "baseline": baseline}
                figures = compare_route(
                    replace(bench, texts=texts), servers, route, batch, loads[batch]
                )
                figures["cleared"] = _share_cleared(this)
                for side, server in servers.items():
                    figures[side]["peak_mb"] = server.child.memory().peak_mb
            cases.append({"texts": name, "route": route, "batch": batch, **figures})
    return {"commits": [_commit(ROOT), _commit(bench.baseline)], "cases": cases}


def compare_route(
    bench: Bench, servers: dict[str, Server], route: str, batch: int, callers: int
) -> dict[str, Any]:
    """`servers` has the sides "this" and "baseline"."""
    sides = {
        name: Callers(server, route, "texts", bench.texts, batch, callers)
        for name, server in servers.items()
    }
    # One share of the texts warms both sides up, and each round has another.
    share = max(len(bench.texts) // batch // (bench.rounds + 1), 1)
    for side in sides.values():
        warm_up = list(islice(side.requests, share))
        side.take_turn(min(WARM_UP_S, bench.seconds), warm_up, min(callers, bench.cores))
    turns = paired_turns(sides, bench.rounds, bench.seconds, share)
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


def paired_turns(
    sides: dict[str, Callers], rounds: int, seconds: float, most: int | None = None
) -> dict[str, list[Turn]]:
    """In each round one side gets `most` requests or `seconds`, and then the other gets the same.

    Comments differ so much in cost that equal times on unequal requests would hide a difference
    of a few percent. The sides alternate in going first.
    """
    turns: dict[str, list[Turn]] = {name: [] for name in sides}
    first, second = sides
    requests = sides[first].requests
    for _ in range(rounds):
        sent, again = tee(islice(requests, most))
        turns[first].append(turn := sides[first].take_turn(seconds, sent))
        turns[second].append(sides[second].take_turn(inf, islice(again, len(turn.samples))))
        first, second = second, first
    return turns


def _share_cleared(server: Server) -> float:
    """Of the sentences that its runners have read."""
    page = httpx.get(f"{server.target.url}/metrics", trust_env=False, timeout=60).text
    totals = {
        family.name: sum(sample.value for sample in family.samples)
        for family in text_string_to_metric_families(page)
    }
    return round(totals["comity_sentences_cleared"] / max(totals["comity_sentences"], 1), 3)


def _commit(checkout: Path) -> str:
    with suppress(FileNotFoundError):
        command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        if found := subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout:
            return found.strip()
    return "unknown"
