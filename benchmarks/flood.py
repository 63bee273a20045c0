"""Both checkouts under heavy load: their successes in a flood, and their memory."""

from collections import Counter
from itertools import cycle

from benchmarks import corpus
from benchmarks.bench import BULK, CALLERS, Bench, Table
from benchmarks.servers import comity, text_requests
from comity.loadtest.generator import Generator
from comity.loadtest.routes import encode
from comity.loadtest.scenario import NOT_SENT, OK
from comity_training.data.behaviour import load_language_behaviour

_FACTOR = 10


def successes(bench: Bench) -> Table:
    """Find the peak for single comments, and then send ten times as many."""
    texts, seconds = corpus.comments("toxicr", bench.data), bench.seconds * bench.rounds
    yield "Service", "Peak requests/s", "Sent, times the peak", "Successes, of the peak", "Answers"
    for name, checkout in bench.checkouts.items():
        requests = cycle(text_requests("/v1/toxicity", texts, 1))
        with comity(checkout) as service:
            service.rate(requests, CALLERS[1], bench.seconds / 3)
            peak = service.rate(requests, CALLERS[1], seconds / 2)
            samples = Generator(service.target, requests).open_loop(_FACTOR * peak, seconds)
        sent = sum(s.outcome != NOT_SENT and s.due_s + s.lag_s < seconds for s in samples)
        answered = sum(s.outcome == OK and s.due_s + s.latency_s < seconds for s in samples)
        shares = f"{sent / seconds / peak:.1f}", f"{answered / seconds / peak:.0%}"
        yield name, f"{peak:,.0f}", *shares, dict(Counter(sample.outcome for sample in samples))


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
