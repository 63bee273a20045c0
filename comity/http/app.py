"""The gateway's HTTP application.

The `/v1` operations are answered here directly: FastAPI's routing and validation cost about as
much as scoring a short comment. FastAPI serves everything else.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from comity import compat, moderation, playground
from comity.api.bodies import error_body, parse_json, write_json
from comity.api.validation import field_name
from comity.errors import BadInput, ComityError, Overloaded
from comity.http import health, openapi
from comity.http.body import Traffic, declared_size
from comity.http.exchange import Exchange
from comity.http.refusals import RecentRefusals, RefusalPace, kind_of
from comity.serving.callers import called_host, current_caller
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token
from comity.serving.logs import begin_request
from comity.serving.operations import Operation

_ROUTING_CODES = {404: "not_found", 405: "method_not_allowed"}
_FLOODED = error_body(Overloaded("the service is flooded with requests; try again shortly"))
_FLOODED_HEADERS = (
    (b"content-type", b"application/json"),
    (b"content-length", b"%d" % len(_FLOODED)),
    (b"retry-after", b"1"),
)


class GatewayApp:
    """An ASGI application. `api` holds the routes that are not `/v1` operations."""

    def __init__(
        self, gateway: Gateway, operations: Sequence[Operation], api: FastAPI, traffic: Traffic
    ) -> None:
        self.api = api
        self.keys = gateway.keys
        self.traffic = traffic
        self._gateway = gateway
        self._monitoring = gateway.monitoring
        self._operations = {operation.path: operation for operation in operations}
        self._refusals = RecentRefusals()
        self._pace = RefusalPace()
        for path in self._operations:
            self._monitoring.expect(path, "http")

    def lifespan(self) -> AbstractAsyncContextManager[Any]:
        """Start and stop whatever the mounted routes need."""
        return self.api.router.lifespan_context(self.api)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.api(scope, receive, send)
            return
        if self._refusals and await self._refuse_again(scope, send):
            return
        started, path = time.perf_counter(), scope["path"]
        exchange = Exchange(scope, receive, send, self.traffic)
        if path in health.PATHS:
            await exchange.run(self.api(scope, exchange.receive, exchange.send))
            return
        called_host.set(exchange.headers.get("host", "localhost"))
        with self._monitoring.tracing.serving(exchange.headers):
            if operation := self._operations.get(path):
                await exchange.run(self._operate(operation, scope["method"], exchange))
            else:
                # A webhook's sender gives up after seconds, and its verdict is still wanted.
                handler = self.api(scope, exchange.receive, exchange.send)
                await exchange.run(handler, outlive_caller=path.startswith("/webhooks/"))
                path = getattr(scope.get("route"), "path", "other")
            self._monitoring.record(path, "http", exchange.status, time.perf_counter() - started)

    async def _operate(self, operation: Operation, method: str, exchange: Exchange) -> None:
        if method not in (operation.method, "POST"):
            error = ComityError(f"use {operation.method}", code=_ROUTING_CODES[405])
            allow = (b"allow", operation.method.encode())
            await exchange.reply(405, error_body(error), headers=[allow])
            return
        self._gateway.authenticate(bearer_token(exchange.headers.get("authorization")))
        size = declared_size(exchange.headers.get("content-length", "0")) or 0
        kind = kind_of(operation.path, current_caller.get(), size)
        try:
            content = parse_json(await exchange.body()) if method == "POST" else {}
            answer = await operation.run(content)
        except Overloaded:
            self._refusals.add(kind)
            raise
        self._refusals.discard(kind)
        await exchange.reply(200, write_json(answer))

    async def _refuse_again(self, scope: Scope, send: Send) -> bool:
        """Answer 429 if a request of this kind has just had it, and say whether it did."""
        headers = dict(scope["headers"])
        key = bearer_token(headers.get(b"authorization", b"").decode("latin-1"))
        size = declared_size(headers.get(b"content-length", b"0")) or 0
        path, caller = scope["path"], self._gateway.caller_with(key)
        if b"expect" in headers or kind_of(path, caller, size) not in self._refusals:
            return False
        own_id = begin_request(headers.get(b"x-request-id", b"").decode("latin-1"), caller)
        own = [*_FLOODED_HEADERS, (b"x-request-id", own_id.encode())]
        if delay_s := self._pace.delay_s(size):
            await asyncio.sleep(delay_s)
        await send({"type": "http.response.start", "status": 429, "headers": own})
        await send({"type": "http.response.body", "body": _FLOODED})
        self._monitoring.record(path, "http", 429, delay_s)
        return True


def create_app(
    gateway: Gateway, operations: Sequence[Operation], schema: dict[str, Any], swagger_ui: Path
) -> GatewayApp:
    """All of the gateway's routes. `schema` is what BentoML's clients build their methods from."""
    api = FastAPI(
        title="Comity",
        summary="Tone, incivility, toxicity and bot detection for developer platforms.",
        version="1",
        openapi_url="/docs.json",
        redoc_url=None,
        docs_url=None,
        separate_input_output_schemas=False,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, Exception), _refusal
        ),
    )
    traffic = Traffic(bodies=gateway.bodies)
    health.mount(api, gateway, traffic)
    moderation.mount(api, gateway)
    compat.mount(api, gateway)
    playground.mount(api)
    openapi.describe(api, operations, keys_required=bool(gateway.settings.api_keys))
    openapi.mount_page(api, swagger_ui)
    api.add_api_route("/schema.json", lambda: schema, include_in_schema=False)
    return GatewayApp(gateway, operations, api, traffic)


async def _refusal(_: Request, cause: Exception) -> Response:
    """Answer a routing error. Any other goes on to the exchange, past Starlette's plain 500."""
    if isinstance(cause, HTTPException):
        code = _ROUTING_CODES.get(cause.status_code, BadInput.code)
        body = error_body(ComityError(f"{cause.detail}; the routes are in /docs.json", code=code))
        return Response(body, cause.status_code, cause.headers, "application/json")
    if isinstance(cause, RequestValidationError):
        first = cause.errors()[0]
        cause = BadInput(f"{field_name(first['loc'][1:])}: {first['msg']}")
    raise cause
