"""The service's memory under a steady mix of requests."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count, cycle, islice
from random import Random
from statistics import median
from typing import Any

from benchmarks.bench import Bench
from benchmarks.contenders import post
from benchmarks.processes import comity_service
from comity.loadtest import samples
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import Request

_READINGS = 120
_CYCLE = 10
"""Requests in one round of the mix, of which the last is malformed."""


def measure(bench: Bench) -> dict[str, Any]:
    """Growth compares the last fifth of the time with the second, by which buffers have filled."""
    with comity_service(bench) as service, ThreadPoolExecutor(1) as pool:
        readings = [service.child.memory()]
        phases = [(bench.soak_rate, bench.soak_seconds)]
        sending = pool.submit(Generator(service.target, _mix(bench)).open_loop, phases)
        while wait([sending], bench.soak_seconds / _READINGS).not_done:
            readings.append(service.child.memory())
        sent = sending.result()
        readings.append(service.child.memory())
    rss = [reading.rss_mb for reading in readings]
    fifth = max(1, len(rss) // 5)
    return {
        "seconds": bench.soak_seconds,
        "requests_per_s": bench.soak_rate,
        "outcomes": dict(Counter(sample.outcome for sample in sent)),
        "meant_to_fail": len(sent) // _CYCLE,
        "idle_rss_mb": rss[0],
        "memory": readings[-1]._asdict(),
        "growth_mb": round(median(rss[-fifth:]) - median(rss[fifth : 2 * fifth] or rss), 1),
        "rss_mb": rss,
    }


def _mix(bench: Bench) -> Iterator[Request]:
    """Every runner, and a refusal now and then. A serial number makes each text a new one."""
    random = Random(0)
    texts = (f"{text} ({n})" for text, n in zip(cycle(bench.texts), count()))
    threads, accounts = samples.threads(texts), cycle(bench.accounts)
    while True:
        for _ in range(_CYCLE - 5):
            yield post("/v1/analyze", {"texts": [next(texts)]})
        yield post("/v1/toxicity", {"texts": list(islice(texts, random.randint(1, 20)))})
        yield post("/v1/incivility", {"texts": [next(texts)]})
        yield post("/v1/bots", {"accounts": [next(accounts)]})
        yield post("/v1/threads", {"threads": [next(threads)]})
        yield post("/v1/tone", {"texts": next(texts)})
