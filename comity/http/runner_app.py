"""The HTTP application of a runner in its own process: the server of `serving.protocol`."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from comity.api.bodies import parse_json, write_json
from comity.api.validation import validate
from comity.errors import ComityError, Unauthenticated
from comity.http import health
from comity.http.body import Traffic
from comity.http.exchange import Exchange
from comity.inference.gpu_health import gpu_has_failed
from comity.inference.model import ModelInfo
from comity.serving import protocol
from comity.serving.callers import current_caller
from comity.serving.keys import KeyRing, bearer_token
from comity.serving.logs import begin_request, for_caller, log_request
from comity.serving.metrics import CALLER_LEFT, CONTENT_TYPE, Metrics
from comity.serving.operations import Operation
from comity.serving.tracing import Tracing


class _Calls(BaseModel):
    calls: list[protocol.RunnerCall] = Field(fail_fast=True)


class RunnerApp:
    """An ASGI application. Everything but probes and metrics needs one of `keys`."""

    def __init__(
        self,
        score: Operation,
        info: ModelInfo,
        schema: dict[str, Any],
        metrics: Metrics,
        tracing: Tracing,
        keys: KeyRing,
    ) -> None:
        self.keys = keys
        self.traffic = Traffic(protocol.MAX_REQUEST_BYTES)
        self.last_request_at = time.monotonic()
        self._score = score
        self._name = info["name"]
        self._metrics = metrics
        self._tracing = tracing
        self._pages = {
            protocol.INFO_PATH: write_json(info),
            "/schema.json": write_json(schema),
            "/readyz": b'{"status":"ready"}',
            **dict.fromkeys(("/livez", "/healthz"), b'{"status":"alive"}'),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            exchange = Exchange(scope, receive, send, self.traffic)
            await exchange.run(self._route(scope["method"], scope["path"], exchange))

    async def _route(self, method: str, path: str, exchange: Exchange) -> None:
        headers = exchange.headers
        if method == "POST" or path not in health.PATHS:
            key = headers.get(protocol.KEY_HEADER) or bearer_token(headers.get("authorization"))
            if not self.keys.find(key):
                raise Unauthenticated("a runner answers only callers that have COMITY_RUNNER_KEY")
            self.last_request_at = time.monotonic()
            current_caller.set(protocol.caller_in(headers))
        content_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if method == "POST" and content_type != "application/json":
            raise ComityError("a runner reads only JSON", code="unsupported_media_type", status=415)
        if method == "POST" and path == protocol.CALLS_PATH:
            content = parse_json(await exchange.body(), protocol.MAX_REQUEST_VALUES)
            await self._stream_results(validate(_Calls, content).calls, exchange)
        elif method == "POST" and path == self._score.path:
            result = await self._score.run(parse_json(await exchange.body()))
            await exchange.reply(200, write_json(result))
        elif path == "/readyz" and self.traffic.draining:
            await exchange.reply(503, b'{"status":"draining"}')
        elif path in self._pages and gpu_has_failed():
            await exchange.reply(503, b'{"status":"gpu_failed"}')
        elif path in self._pages:
            await exchange.reply(200, self._pages[path])
        elif path == "/metrics":
            await exchange.reply(200, self._metrics.render(), CONTENT_TYPE)
        else:
            message = f"this is the {self._name} runner; send requests to the gateway"
            raise ComityError(message, code="not_found", status=404)

    async def _stream_results(self, calls: list[protocol.RunnerCall], exchange: Exchange) -> None:
        lines, progress = [self._pages[protocol.INFO_PATH]], asyncio.Event()
        unanswered = len(calls)

        async def score(number: int, call: protocol.RunnerCall) -> None:
            nonlocal unanswered
            lines.append(write_json({"call": number, **await self._call(call)}))
            unanswered -= 1
            progress.set()

        tasks = [asyncio.create_task(score(*numbered)) for numbered in enumerate(calls)]
        try:
            headers = [(b"content-type", b"application/x-ndjson")]
            await exchange.send({"type": "http.response.start", "status": 200, "headers": headers})
            more = True
            while more:
                if unanswered:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(protocol.HEARTBEAT_S):
                            await progress.wait()
                body, more = b"\n".join(lines) + b"\n", unanswered > 0
                lines.clear()
                progress.clear()
                await exchange.send({"type": "http.response.body", "body": body, "more_body": more})
        finally:
            for task in tasks:
                task.cancel()

    async def _call(self, call: protocol.RunnerCall) -> dict[str, Any]:
        started, status = time.perf_counter(), CALLER_LEFT
        headers = call.get("headers", {})
        caller = protocol.caller_in(headers)
        begin_request(headers.get("x-request-id"), caller)
        with self._tracing.serving(headers):
            try:
                answer = await self._score.run(call)
                status = 200
                return {"results": answer.results}
            except Exception as cause:
                error = for_caller(cause)
                status = error.status
                return {"error": protocol.to_failure(error)}
            finally:
                self._tracing.describe(protocol.CALLS_PATH, "http", status)
                seconds = time.perf_counter() - started
                log_request(protocol.CALLS_PATH, "http", status, seconds, caller)
