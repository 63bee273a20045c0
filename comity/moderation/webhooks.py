"""The routes that GitHub and GitLab deliver to.

With an inbox, a delivery is answered as soon as it is stored. Without one the answer waits for
every action, and the platform's own record of deliveries is what shows a failure and repeats it.
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse

from comity.api.bodies import parse_json
from comity.errors import BadInput, ComityError, DeadlineExceeded
from comity.moderation.actions import Actions, Outcome
from comity.moderation.platforms.github import read_github
from comity.moderation.platforms.gitlab import read_gitlab
from comity.moderation.platforms.signatures import (
    check_github,
    check_gitlab_token,
    check_standard,
)
from comity.moderation.policy import Policies
from comity.moderation.posts import Post, SkipReason
from comity.moderation.settings import ModerationSettings
from comity.moderation.verdicts import Verdict, make_verdict, reason_to_skip, score_texts
from comity.serving.callers import mark_as_webhook
from comity.serving.gateway import Gateway

Inbox = Callable[[str, Post], Awaitable[None]]
"""Stores a post durably, with the id that its verdict will have."""

_log = logging.getLogger("comity.webhooks")


class _NotConfigured(ComityError):
    code = "webhook_not_configured"
    status = 404


def webhook_routes(
    gateway: Gateway, settings: ModerationSettings, inbox: Inbox | None
) -> APIRouter:
    """A platform's route refuses everything until its secret is set."""
    actions = Actions(settings)
    policies = Policies(settings)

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
        # GitHub's signature does not cover its delivery id, so the body identifies a delivery.
        verdict_id = f"verdict_{hashlib.sha256(body).hexdigest()[:32]}"
        policy = policies.of(post.source["repository"])
        reason = reason_to_skip(post, policy)
        if inbox and (reason is None or _may_end_a_flag(post)):
            await inbox(verdict_id, post)
            return JSONResponse({"status": "queued", "id": verdict_id}, 202)
        if reason:
            return JSONResponse({"status": "skipped", "reason": reason})
        deadline = asyncio.get_running_loop().time() + settings.webhook_timeout_s
        try:
            async with asyncio.timeout_at(deadline):
                scored = await score_texts(gateway, policy, post.written)
        except TimeoutError:
            raise DeadlineExceeded("not scored within COMITY_WEBHOOK_TIMEOUT_S") from None
        verdict = make_verdict(verdict_id, post.source, scored)
        outcomes = await actions.take(verdict, deadline, may_label=policy.action == "label")
        return _report(verdict, outcomes)

    return router


def _may_end_a_flag(post: Post) -> bool:
    """A post that is deleted or emptied has nothing to score, but may have been flagged."""
    action = post.source["action"]
    return action == "deleted" or (action == "edited" and not post.written)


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
