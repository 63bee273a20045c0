"""The HTTP application of a runner in its own process. `comity.serving.hop` has the format."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.types import Receive, Scope, Send

from comity.api import limits
from comity.api.accounts import BotsRequest
from comity.api.bodies import error_body, parse_json, write_json
from comity.api.validation import field_name, validate
from comity.errors import BadInput, ComityError
from comity.http.exchange import Exchange, Traffic
from comity.serving import hop
from comity.serving.logs import choose_request_id, for_caller, log_request, request_id
from comity.serving.metrics import CALLER_LEFT, CONTENT_TYPE, Metrics
from comity.serving.runner import Runner
from comity.serving.tracing import Tracing

_TEXTS: TypeAdapter[Any] = TypeAdapter(Annotated[list[str], Field(fail_fast=True)])
_BOT_REQUESTS: TypeAdapter[Any] = TypeAdapter(Annotated[list[BotsRequest], Field(fail_fast=True)])


class _Hop(BaseModel):
    calls: list[hop.HopCall] = Field(fail_fast=True)


class RunnerApp:
    """An ASGI application. It asks for no key: only the gateway should be able to reach it."""

    def __init__(self, runner: Runner, metrics: Metrics, tracing: Tracing) -> None:
        self.traffic = Traffic(hop.MAX_HOP_BYTES)
        self._runner = runner
        self._metrics = metrics
        self._tracing = tracing
        self._info = write_json(runner.info)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            exchange = Exchange(scope, receive, send, self.traffic)
            await exchange.run(self._route(scope["method"], scope["path"], exchange))

    async def _route(self, method: str, path: str, exchange: Exchange) -> None:
        content_type = exchange.headers.get("content-type", "").partition(";")[0].strip().lower()
        if method == "POST" and content_type != "application/json":
            error = ComityError("a runner reads only JSON", code="unsupported_media_type")
            await exchange.reply(415, error_body(error))
        elif method == "POST" and path == hop.CALLS_PATH:
            await self._answer(validate(_Hop, parse_json(await exchange.body())).calls, exchange)
        elif path == hop.INFO_PATH:
            await exchange.reply(200, self._info)
        elif path in ("/livez", "/healthz"):
            await exchange.reply(200, b'{"status":"alive"}')
        elif path == "/readyz" and self.traffic.draining:
            await exchange.reply(503, b'{"status":"draining"}')
        elif path == "/readyz":
            await exchange.reply(200, b'{"status":"ready"}')
        elif path == "/metrics":
            await exchange.reply(200, self._metrics.render(), CONTENT_TYPE)
        else:
            message = f"this is the {self._runner.name} runner; send requests to the gateway"
            await exchange.reply(404, error_body(ComityError(message, code="not_found")))

    async def _answer(self, calls: list[hop.HopCall], exchange: Exchange) -> None:
        lines, news = [self._info], asyncio.Event()
        unanswered = len(calls)

        async def score(number: int, call: hop.HopCall) -> None:
            nonlocal unanswered
            lines.append(write_json({"call": number, **await self._outcome(call)}))
            unanswered -= 1
            news.set()

        tasks = [asyncio.create_task(score(*numbered)) for numbered in enumerate(calls)]
        try:
            headers = [(b"content-type", b"application/x-ndjson")]
            await exchange.send({"type": "http.response.start", "status": 200, "headers": headers})
            more = True
            while more:
                if unanswered:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(hop.HEARTBEAT_S):
                            await news.wait()
                body, more = b"\n".join(lines) + b"\n", unanswered > 0
                lines.clear()
                news.clear()
                await exchange.send({"type": "http.response.body", "body": body, "more_body": more})
        finally:
            for task in tasks:
                task.cancel()

    async def _outcome(self, call: hop.HopCall) -> dict[str, Any]:
        started, status = time.perf_counter(), CALLER_LEFT
        headers = call.get("headers", {})
        request_id.set(choose_request_id(headers.get("x-request-id")))
        with self._tracing.serving(headers):
            try:
                items = self._items(call["items"])
                answer = await self._runner.submit(items, vector=call.get("vector", False))
                status = 200
                return {"results": answer.results}
            except Exception as cause:
                error = for_caller(cause)
                status = error.status
                return {"error": hop.to_failure(error)}
            finally:
                self._tracing.describe(hop.CALLS_PATH, "http", status)
                log_request(hop.CALLS_PATH, "http", status, time.perf_counter() - started)

    def _items(self, items: list[Any]) -> list[Any]:
        try:
            if self._runner.name == "bots":
                return _BOT_REQUESTS.validate_python(items)
            limits.check_texts(_TEXTS.validate_python(items))
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(f"{field_name(('items', *first['loc']))}: {first['msg']}") from None
        return items
