"""Both checkouts under heavy load: their successes in a flood, and their memory."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from statistics import median
from time import sleep

import httpx

from benchmarks import corpus
from benchmarks.bench import BULK, CALLERS, Bench, Table
from benchmarks.servers import Server, comity, text_requests
from comity.loadtest.generator import Generator
from comity.loadtest.routes import encode
from comity.loadtest.scenario import NOT_SENT, OK
from comity_training.data.behaviour import load_language_behaviour

_FACTOR = 10
# Opening a flood's connections takes seconds, so it lasts longer than other parts' loads.
_TURNS_IN_A_ROUND = 5
_PROBES = 15


def successes(bench: Bench) -> Table:
    """Find the peak for single comments, and then send ten times as many."""
    texts = corpus.comments("toxicr", bench.data)
    seconds = _TURNS_IN_A_ROUND * bench.seconds * bench.rounds
    headings = "Service", "Peak requests/s", "Sent, times the peak", "Successes, of the peak"
    yield *headings, "Probes, median and slowest", "Answers"
    for name, checkout in bench.checkouts.items():
        requests = cycle(text_requests("/v1/toxicity", texts, 1))
        with comity(checkout) as service, ThreadPoolExecutor(_PROBES) as pool:
            service.rate(requests, CALLERS[1], bench.seconds)
            peak = service.rate(requests, CALLERS[1], seconds / 3)
            delays = (seconds * number / _PROBES for number in range(_PROBES))
            probes = pool.map(partial(_probe_s, service), delays)
            samples = Generator(service.target, requests).open_loop(_FACTOR * peak, seconds)
        sent = sum(s.outcome != NOT_SENT and s.due_s + s.lag_s < seconds for s in samples)
        answered = sum(s.outcome == OK and s.due_s + s.latency_s < seconds for s in samples)
        shares = f"{sent / seconds / peak:.1f}", f"{answered / seconds / peak:.0%}"
        waits = sorted(probes)
        answers = dict(Counter(sample.outcome for sample in samples))
        yield name, f"{peak:,.0f}", *shares, f"{median(waits):.1f}, {waits[-1]:.1f} s", answers


def _probe_s(service: Server, after_s: float) -> float:
    """How long `/livez` takes on a new connection, which is how Kubernetes asks."""
    sleep(after_s)
    url, timeout_s = f"{service.target.url}/livez", service.target.timeout_s
    return httpx.get(url, timeout=timeout_s, trust_env=False).elapsed.total_seconds()


def memory(bench: Bench) -> Table:
    """Resident memory at its highest, after load on every model."""
    english = corpus.comments("calm_threads", bench.data)
    others = [case.text for cases in load_language_behaviour().values() for case in cases]
    loads = [
        encode(route, texts, batch, grpc=False, seed=0)
        for route, texts, batch in (
            ("analyze", english, BULK),
            ("analyze", others, BULK),
            ("threads", english, 5),
            ("bots", english, 10),
        )
    ]
    yield "Service", "MB when idle", "MB under load"
    for name, checkout in bench.checkouts.items():
        with comity(checkout) as service:
            idle_mb = service.peak_mb()
            for requests in loads:
                service.rate(cycle(requests), CALLERS[BULK], bench.seconds)
            yield name, idle_mb, service.peak_mb()
