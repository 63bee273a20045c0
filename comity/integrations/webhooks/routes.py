"""The routes that GitHub and GitLab deliver to.

The answer waits for every action. The service has no queue that would outlive it, so the platform's
own record of deliveries is what shows a failure and repeats it.
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse

from comity.api.bodies import parse_json
from comity.errors import BadInput, ComityError, DeadlineExceeded
from comity.integrations.settings import IntegrationSettings
from comity.integrations.webhooks.actions import Actions, Outcome
from comity.integrations.webhooks.github import read_github
from comity.integrations.webhooks.gitlab import read_gitlab
from comity.integrations.webhooks.posts import Post, SkipReason
from comity.integrations.webhooks.signatures import (
    check_github,
    check_gitlab_token,
    check_standard,
)
from comity.integrations.webhooks.verdicts import Verdict, judge, reason_to_skip
from comity.serving.callers import mark_as_webhook
from comity.serving.gateway import Gateway

_log = logging.getLogger("comity.webhooks")


class _NotConfigured(ComityError):
    code = "webhook_not_configured"
    status = 404


def webhook_routes(gateway: Gateway, settings: IntegrationSettings) -> APIRouter:
    """A platform's route refuses everything until its secret is set."""
    actions = Actions(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await actions.aclose()

    router = APIRouter(prefix="/webhooks", include_in_schema=False, lifespan=lifespan)

    @router.post("/github")
    async def github(request: Request) -> JSONResponse:
        if settings.github_webhook_secret is None:
            raise _NotConfigured("set COMITY_GITHUB_WEBHOOK_SECRET to accept GitHub's webhooks")
        body = await request.body()
        check_github(settings.github_webhook_secret.get_secret_value(), request.headers, body)
        event = request.headers.get("x-github-event")
        if event is None:
            raise BadInput("the header X-GitHub-Event is missing")
        return await answer(read_github(event, parse_json(_unwrap_form(body))), body)

    @router.post("/gitlab")
    async def gitlab(request: Request) -> JSONResponse:
        token, signing = settings.gitlab_webhook_secret, settings.gitlab_signing_token
        if token is None and signing is None:
            raise _NotConfigured(
                "set COMITY_GITLAB_SIGNING_TOKEN or COMITY_GITLAB_WEBHOOK_SECRET "
                "to accept GitLab's webhooks"
            )
        body = await request.body()
        if signing and (token is None or "webhook-signature" in request.headers):
            check_standard(signing.get_secret_value(), request.headers, body)
        elif token:
            check_gitlab_token(token.get_secret_value(), request.headers)
        return await answer(read_gitlab(parse_json(body)), body)

    async def answer(post: Post | SkipReason, body: bytes) -> JSONResponse:
        mark_as_webhook()
        if isinstance(post, str):
            return JSONResponse({"status": "skipped", "reason": post})
        if reason := reason_to_skip(post, settings):
            return JSONResponse({"status": "skipped", "reason": reason})
        # GitHub's signature does not cover its delivery id, so the body identifies a delivery.
        verdict_id = f"verdict_{hashlib.sha256(body).hexdigest()[:32]}"
        deadline = asyncio.get_running_loop().time() + settings.webhook_timeout_s
        try:
            async with asyncio.timeout_at(deadline):
                verdict = await judge(gateway, settings, post, verdict_id)
        except TimeoutError:
            raise DeadlineExceeded("not scored within COMITY_WEBHOOK_TIMEOUT_S") from None
        return _report(verdict, await actions.take(verdict, deadline))

    return router


def _unwrap_form(body: bytes) -> bytes:
    """GitHub's default content type is a form, with the JSON as its one field."""
    if not body.startswith(b"payload="):
        return body
    return unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))


def _report(verdict: Verdict, outcomes: dict[str, Outcome]) -> JSONResponse:
    failures = [f"{name}: {out['error']}" for name, out in outcomes.items() if "error" in out]
    fields = {
        "verdict_id": verdict["id"],
        "url": verdict["source"]["url"],
        "flagged": verdict["flagged"],
        **{name: outcome["status"] for name, outcome in outcomes.items()},
    }
    answer: dict[str, Any] = {"status": "scored", "verdict": verdict, "actions": outcomes}
    if not failures:
        _log.info("verdict", extra=fields)
        return JSONResponse(answer)
    message = "; ".join(failures)
    _log.warning("verdict not delivered", extra={**fields, "error": message})
    error = {"code": "not_delivered", "message": message}
    return JSONResponse({**answer, "status": "not_delivered", "error": error}, 502)
