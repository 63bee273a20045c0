"""Comments a second from this checkout's service, beside those from another checkout's."""

from collections.abc import Iterable, Sequence
from itertools import islice, product
from math import ceil
from statistics import harmonic_mean

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import corpus
from benchmarks.bench import BULK, CALLERS, CORES, Bench, Table
from benchmarks.servers import Server, comity, text_requests
from comity.loadtest.scenario import Request

_ROUTES = ("/v1/analyze", "/v1/toxicity")


def calm(bench: Bench) -> Table:
    """Ordinary traffic."""
    return _rows(bench, corpus.comments("calm_threads", bench.data), _ROUTES, CALLERS)


def toxicr(bench: Bench) -> Table:
    """Code review comments, of which a fifth are toxic."""
    return _rows(bench, corpus.comments("toxicr", bench.data), ["/v1/toxicity"], CALLERS)


def uncleared(bench: Bench) -> Table:
    """Text in which every sentence reaches the encoders."""
    texts = corpus.never_cleared(corpus.comments("toxicr", bench.data))
    return _rows(bench, texts, _ROUTES, [BULK])


def _rows(
    bench: Bench, texts: Sequence[str], routes: Sequence[str], batches: Iterable[int]
) -> Table:
    """Each row gets new services and sends no text twice, so that no cache can help."""
    yield "Request", "Comments/s", "Baseline", "Ratio", "Of each round", "Sentences cleared"
    for route, batch in product(routes, batches):
        with comity() as this, comity(bench.baseline) as baseline:
            requests = text_requests(route, texts, batch)
            rounds = paired_rates(
                this, baseline, requests, CALLERS[batch], bench.rounds, bench.seconds
            )
            cleared = _share_cleared(this)
        ours, theirs = (batch * harmonic_mean(rates) for rates in zip(*rounds, strict=True))
        ratios = ", ".join(f"{one / other:.2f}" for one, other in rounds)
        figures = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}", ratios, f"{cleared:.0%}"
        yield f"`{route}`, {batch} a request", *figures


def paired_rates(
    this: Server,
    baseline: Server,
    requests: Sequence[Request],
    callers: int,
    rounds: int,
    seconds: float,
) -> list[tuple[float, float]]:
    """Each round's two rates. Both sides get the same requests, and alternate in going first.

    Comments differ so much in cost that equal times on unequal requests would hide a difference
    of a few percent. A round has what the baseline answers in about `seconds`, if there are enough.
    """
    share = max(len(requests) // (rounds + 1), 1)
    warm_up, rest = requests[:share], iter(requests[share:])
    this.rate(warm_up, min(callers, CORES), seconds / 3)
    size = min(share, ceil(seconds * baseline.rate(warm_up, callers, seconds / 3)))
    found = []
    for number in range(rounds):
        if sent := list(islice(rest, size)):
            order = (baseline, this) if number % 2 else (this, baseline)
            rates = {server: server.rate(sent, callers) for server in order}
            found.append((rates[this], rates[baseline]))
    return found


def _share_cleared(server: Server) -> float:
    """Of the sentences that its runners have read."""
    page = httpx.get(f"{server.target.url}/metrics", trust_env=False, timeout=60).text
    totals = {
        family.name: sum(sample.value for sample in family.samples)
        for family in text_string_to_metric_families(page)
    }
    return totals["comity_sentences_cleared"] / max(totals["comity_sentences"], 1)
