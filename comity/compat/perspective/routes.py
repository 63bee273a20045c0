"""Perspective's routes: its two methods, batches of them, and the discovery document."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from comity.api.limits import MAX_ITEMS
from comity.compat.perspective.batch import Part, read_batch, write_batch
from comity.compat.perspective.discovery import VERSION, discovery_document
from comity.compat.perspective.errors import error_body
from comity.compat.perspective.lenient_json import parse_leniently
from comity.compat.perspective.messages import Message
from comity.compat.perspective.scoring import analyze_comment, suggest_score
from comity.errors import ComityError, DeadlineExceeded, Unauthenticated
from comity.serving.callers import current_caller
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token

_METHODS: dict[str, Callable[[Gateway, object], Awaitable[Message]]] = {
    f"/{VERSION}/comments:analyze": analyze_comment,
    f"/{VERSION}/comments:suggestscore": suggest_score,
}
_BATCH_PATH = "/batch"
_DISCOVERY_PATH = "/$discovery/rest"
PATHS = frozenset({*_METHODS, _BATCH_PATH, _DISCOVERY_PATH})
# Enough for the runners to batch, and too few for one request to fill their queues.
_PARTS_AT_ONCE = 16


def perspective_routes(gateway: Gateway, public_url: str | None) -> APIRouter:
    """Without `public_url`, discovery points clients at the address by which they came."""
    router = APIRouter(include_in_schema=False)

    async def method(request: Request) -> Response:
        try:
            _authenticate(gateway, _key(request.query_params, request.headers))
            return JSONResponse(await _call(gateway, request.scope["path"], await request.body()))
        except ComityError as error:
            return _refuse(error)

    for path in _METHODS:
        router.add_api_route(path, method, methods=["POST"])

    @router.post(_BATCH_PATH)
    async def batch(request: Request) -> Response:
        key = _key(request.query_params, request.headers)
        # With a key of its own, the body counts against that key's share.
        current_caller.set(gateway.caller_with(key))
        try:
            content_type, body = request.headers.get("content-type", ""), await request.body()
            parts = await asyncio.to_thread(read_batch, content_type, body, MAX_ITEMS)
        except ComityError as error:
            return _refuse(error)
        content_type, content = write_batch(parts, await _answer_parts(gateway, parts, key))
        return Response(content, media_type=content_type)

    @router.get(_DISCOVERY_PATH)
    async def discovery(request: Request) -> Response:
        if request.query_params.get("version", VERSION) != VERSION:
            return _refuse(ComityError(f"The only version of this API is {VERSION}", status=404))
        return JSONResponse(discovery_document(public_url or _own_url(request)))

    return router


def _own_url(request: Request) -> str:
    # Clients send their key to this address, so a proxy's TLS must not be dropped from it.
    first_hop = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    url = request.base_url
    return str(url.replace(scheme="https") if first_hop == "https" else url)


async def _call(gateway: Gateway, path: str, body: bytes) -> dict[str, Any]:
    # A prefix is that of a proxy, which cannot rewrite the paths inside a batch.
    method = next((method for end, method in _METHODS.items() if path.endswith(end)), None)
    if method is None:
        raise ComityError(f"The methods are {' and '.join(_METHODS)}", status=404)
    response = await method(gateway, await parse_leniently(body))
    return response.model_dump(by_alias=True, exclude_none=True)


async def _answer_parts(
    gateway: Gateway, parts: list[Part], outer_key: str | None
) -> list[tuple[int, Any]]:
    """Each part succeeds or fails alone, and all of them share one deadline."""
    turns = asyncio.Semaphore(_PARTS_AT_ONCE)
    deadline = asyncio.get_running_loop().time() + gateway.settings.timeout_s
    caller = current_caller.get()

    async def answer(part: Part) -> tuple[int, Any]:
        nonlocal caller
        error: ComityError
        try:
            async with asyncio.timeout_at(deadline), turns:
                call = part.call()
                _authenticate(gateway, _key(call.query, call.headers) or outer_key)
                caller = current_caller.get()
                return 200, await _call(gateway, call.path, call.body)
        except TimeoutError:
            error = DeadlineExceeded("The batch ran out of time; send fewer comments in each")
        except ComityError as failure:
            error = failure
        return error.status, error_body(error)

    answers = await asyncio.gather(*map(answer, parts))
    current_caller.set(caller)  # For the metrics, when only the parts have a key.
    return answers


def _key(query: Mapping[str, str], headers: Mapping[str, str]) -> str | None:
    return (
        query.get("key")
        or headers.get("x-goog-api-key")
        or bearer_token(headers.get("authorization"))
    )


def _authenticate(gateway: Gateway, key: str | None) -> None:
    try:
        gateway.authenticate(key)
    except Unauthenticated:
        # Google answers a wrong key with 400, and a missing one with 403.
        if key:
            message = "API key not valid. Please pass a valid API key."
            raise ComityError(message, status=400) from None
        raise ComityError("This service needs an API key; pass it as ?key=", status=403) from None


def _refuse(error: ComityError) -> Response:
    return JSONResponse(error_body(error), error.status)
