"""The review queue: acknowledging deliveries, and the first page of a long queue."""

import asyncio
import hmac
import json
import secrets
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from random import Random
from statistics import median
from time import perf_counter
from typing import Any

import aiohttp
import httpx
from aiohttp import web
from sqlalchemy import func, select

from benchmarks.bench import HOST, Bench
from benchmarks.processes import Server, comity_service, free_port
from comity.configuration import database_location
from comity.errors import BadInput
from comity.loadtest.summary import percentile
from comity.moderation.store.database import Database, DatabaseUnavailable
from comity.moderation.store.schema import flags, metadata, now, scores

_RATE = 50
_REPOSITORIES = 20
_PAGE_READINGS = 20
_FILLED_AT_ONCE = 5000
_CATCH_UP_S = 300
_FILTERS = {
    "all": {},
    "one repository": {"repository": "acme/project-3"},
    "one detector": {"detector": "toxicity"},
    "a detector with no flags": {"detector": "threat"},
}


def measure(bench: Bench) -> dict[str, Any]:
    """The deliveries go to a database that already holds the flags."""
    locations = {"SQLite": str(bench.logs / "review.db")}
    if bench.postgresql:
        locations["PostgreSQL"] = database_location(bench.postgresql)
    try:
        measured = {name: _measure_on(bench, location) for name, location in locations.items()}
    except DatabaseUnavailable as error:
        raise BadInput(f"cannot use the database: {error.detail}") from None
    load = {"deliveries_per_s": _RATE, "seconds": bench.review_seconds, "flags": bench.review_flags}
    return {**load, "databases": measured}


def _measure_on(bench: Bench, location: str) -> dict[str, Any]:
    secret, callback_port = secrets.token_hex(), free_port()
    settings = {
        "COMITY_DATABASE": location,
        "COMITY_MODERATOR_KEYS": secret,
        "COMITY_GITHUB_WEBHOOK_SECRET": secret,
        "COMITY_WEBHOOK_CALLBACK_URL": f"http://{HOST}:{callback_port}/",
        "COMITY_WEBHOOK_CALLBACK_SECRET": secret,
    }
    with Database(location) as database:
        with database.reading() as connection:
            if any(connection.execute(select(t).limit(1)).first() for t in metadata.sorted_tables):
                raise BadInput("--postgresql must name an empty database, which this part fills")
        _fill(database, bench)
        with comity_service(bench, settings=settings) as service:
            pages = {name: _page_ms(service, secret, query) for name, query in _FILTERS.items()}
            acknowledged = asyncio.run(_deliver(bench, service, secret, callback_port))
    return {"first_page_ms": pages, **acknowledged}


def _fill(database: Database, bench: Bench) -> None:
    """Open flags, written straight into the tables. One in five is also toxic."""
    rows = _flag_rows(bench)
    with database.writing() as connection:
        while chunk := list(islice(rows, _FILLED_AT_ONCE)):
            last = connection.scalar(select(func.max(flags.c.id))) or 0
            connection.execute(flags.insert(), chunk)
            added = connection.execute(select(flags.c.id, flags.c.score).where(flags.c.id > last))
            by_detector = [
                {"flag_id": flag.id, "detector": name, "score": flag.score, "flagged": flagged}
                for flag in added
                for name, flagged in (("incivility", True), ("toxicity", flag.id % 5 == 0))
            ]
            connection.execute(scores.insert(), by_detector)


def _flag_rows(bench: Bench) -> Iterator[dict[str, Any]]:
    random = Random(0)
    for number, text in zip(range(bench.review_flags), cycle(bench.texts)):
        score, repository = (
            round(random.uniform(0.5, 1), 4),
            f"acme/project-{number % _REPOSITORIES}",
        )
        verdict = {"label": "uncivil", "score": score}
        sentences = [{"start": 0, "end": len(text), **verdict}]
        yield {
            **dict.fromkeys(("post_key", "thread_key"), f"filled:{number}"),
            **dict.fromkeys(("created_at", "text_stored_at"), now()),
            "opens_thread": False,
            "repository": repository,
            "source": {"platform": "github", "repository": repository, "number": number},
            "origin": "model",
            "status": "open",
            "revision": 1,
            "severity": 5 * score,
            "score": score,
            "results": {"body": {"incivility": {**verdict, "sentences": sentences}}},
            "texts": {"body": text},
        }


def _page_ms(service: Server, key: str, query: dict[str, str]) -> dict[str, float]:
    times = []
    with httpx.Client(headers={"Authorization": f"Bearer {key}"}, trust_env=False) as client:
        for _ in range(_PAGE_READINGS):
            start = perf_counter()
            answer = client.get(f"http://{HOST}:{service.port}/v1/flags", params=query, timeout=60)
            times.append(1000 * (perf_counter() - start))
            if not answer.is_success:
                raise service.child.failure(f"answered {answer.status_code} for a page of flags")
    return {"median": round(median(times), 1), "slowest": round(max(times), 1)}


async def _deliver(bench: Bench, service: Server, secret: str, port: int) -> dict[str, Any]:
    """Evenly spaced deliveries, each timed from when it was due. The callback is served here."""
    called_back: set[str] = set()

    async def receive(request: web.BaseRequest) -> web.Response:
        called_back.add((await request.json())["id"])
        return web.Response()

    async def send(number: int, text: str) -> tuple[str, float]:
        body, due = _event(number, text), start + number / _RATE
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": "issue_comment", "X-Hub-Signature-256": f"sha256={signature}"}
        await asyncio.sleep(due - perf_counter())
        try:
            async with client.post("/webhooks/github", data=body, headers=headers) as answer:
                await answer.read()
                outcome = str(answer.status)
        except aiohttp.ClientError as error:
            outcome = type(error).__name__
        return outcome, 1000 * (perf_counter() - due)

    callback = web.ServerRunner(web.Server(receive))
    await callback.setup()
    try:
        await web.TCPSite(callback, HOST, port).start()
        texts = islice(cycle(bench.texts), round(_RATE * bench.review_seconds))
        async with aiohttp.ClientSession(f"http://{HOST}:{service.port}") as client:
            start = perf_counter() + 1  # Time to prepare every request.
            sent = await asyncio.gather(*(send(*numbered) for numbered in enumerate(texts)))
        outcomes, ended = Counter(outcome for outcome, _ in sent), perf_counter()
        while len(called_back) < outcomes["202"] and perf_counter() < ended + _CATCH_UP_S:
            await asyncio.sleep(0.05)
    finally:
        await callback.cleanup()
    times = sorted(ms for _, ms in sent)
    return {
        "outcomes": dict(outcomes),
        "acknowledged_ms": {f"p{rank}": round(percentile(times, rank), 1) for rank in (50, 99)},
        "called_back": len(called_back),
        "caught_up_s": round(perf_counter() - ended, 1),
    }


def _event(number: int, text: str) -> bytes:
    comment = {"id": number, "body": text, "user": {"login": f"writer-{number % 100}"}}
    thread = {"repository": {"full_name": "acme/rocket"}, "issue": {"id": 1, "number": number + 1}}
    return json.dumps({"action": "created", **thread, "comment": comment}).encode()
