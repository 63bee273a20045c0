"""One key's flood or costliest request, beside another key's single comments and webhooks."""

import hmac
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle, repeat
from typing import Any

from benchmarks.bench import BULK, SINGLE_CALLERS, Bench
from benchmarks.contenders import Callers, post
from benchmarks.parts.overload import FACTOR
from benchmarks.processes import Server, comity_service
from comity.api.limits import MAX_REQUEST_TEXT_BYTES, MAX_TEXT_BYTES
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import NOT_SENT, OK, Request, Sample, Target
from comity.loadtest.summary import percentile

_BUSY_KEY, _QUIET_KEY, _SECRET = "busy", "quiet", "benchmark"
_SETTINGS = {
    "COMITY_API_KEYS": f"{_BUSY_KEY},{_QUIET_KEY}",
    "COMITY_GITHUB_WEBHOOK_SECRET": _SECRET,
}
_QUIET_PER_S = 2
# Under 4 KiB, so that the service prepares these on its workers, as it does ordinary comments.
_SHORT_TEXT_BYTES = 4000
_COMMENTS = 1000


def measure(bench: Bench) -> dict[str, Any]:
    settings = _SETTINGS | {"COMITY_DATABASE": str(bench.logs / "sharing.db")}
    with comity_service(bench, settings=settings) as service:
        busy = service._replace(api_key=_BUSY_KEY)
        return {
            "bulk": _flood(bench, busy, BULK, bench.bulk_callers),
            "single": _flood(bench, busy, 1, SINGLE_CALLERS),
            "long_texts": _costliest(bench, busy, MAX_TEXT_BYTES),
            "short_texts": _costliest(bench, busy, _SHORT_TEXT_BYTES),
            "memory": service.child.memory()._asdict(),
        }


def _flood(bench: Bench, busy: Server, batch: int, callers: int) -> dict[str, Any]:
    """Find the peak with nobody else there, then send ten times it."""
    steady = Callers(busy, "/v1/toxicity", "texts", bench.texts, batch, callers)
    steady.take_turn(min(1.0, bench.seconds))
    peak, seconds = steady.take_turn(bench.seconds).items_per_s / batch, bench.overload_seconds
    generator = Generator(busy.target, steady.requests)
    figures = _beside(bench, busy, lambda: generator.open_loop([(peak * FACTOR, seconds)]))
    sent = sum(s.outcome != NOT_SENT and s.due_s + s.lag_s < seconds for s in generator.samples)
    answered = sum(s.outcome == OK and s.due_s + s.latency_s < seconds for s in generator.samples)
    return figures | {
        "peak_requests_per_s": round(peak, 2),
        "sent_times_peak": round(sent / seconds / peak, 1),
        "share_of_peak": round(answered / seconds / peak, 3),
    }


def _costliest(bench: Bench, busy: Server, text_bytes: int) -> dict[str, Any]:
    """All the text that a request may hold, in one-word sentences, for as long as is watched."""
    texts = ["No! " * (text_bytes // 4)] * (MAX_REQUEST_TEXT_BYTES // text_bytes)
    request = post("/v1/analyze", {"texts": texts, "tone_step": False})
    seconds = bench.overload_seconds
    generator = Generator(replace(busy.target, timeout_s=seconds), repeat(request))
    return _beside(bench, busy, lambda: generator.closed_loop(1, seconds))


def _beside(bench: Bench, service: Server, load: Callable[[], list[Sample]]) -> dict[str, Any]:
    """What the quiet key and the webhooks get while the busy key applies `load`."""

    def trickle(target: Target, requests: Iterable[Request]) -> list[Sample]:
        phases = [(_QUIET_PER_S, bench.overload_seconds)]
        return Generator(target, cycle(requests)).open_loop(phases)

    texts = [text for text in bench.texts[:_COMMENTS] if text.strip()]
    comments = [post("/v1/analyze", {"texts": [text]}) for text in texts]
    with ThreadPoolExecutor(2) as pool:
        quiet = pool.submit(trickle, replace(service.target, api_key=_QUIET_KEY), comments)
        webhooks = pool.submit(trickle, replace(service.target, api_key=None), map(_signed, texts))
        outcomes = Counter(sample.outcome for sample in load())
    return {
        "outcomes": dict(outcomes),
        "other_key": _figures(quiet.result()),
        "webhooks": _figures(webhooks.result()),
    }


def _signed(text: str) -> Request:
    """GitHub's delivery of a new comment."""
    payload = {
        "action": "created",
        "repository": {"full_name": "acme/site"},
        "issue": {"id": 1, "number": 1},
        "comment": {"id": 2, "body": text, "user": {"login": "ann"}},
    }
    body = json.dumps(payload).encode()
    signature = hmac.new(_SECRET.encode(), body, "sha256").hexdigest()
    headers = f"X-GitHub-Event: issue_comment\r\nX-Hub-Signature-256: sha256={signature}\r\n"
    return Request("/webhooks/github", body, "id", headers)


def _figures(samples: Sequence[Sample]) -> dict[str, Any]:
    latencies = sorted(sample.latency_s for sample in samples)
    return {
        "outcomes": dict(Counter(sample.outcome for sample in samples)),
        **{f"p{rank}_ms": round(percentile(latencies, rank) * 1000, 1) for rank in (50, 99)},
    }
