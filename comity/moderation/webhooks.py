"""The routes that GitHub and GitLab deliver to. A delivery is answered as soon as it is stored."""

import hashlib
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from comity.api.bodies import parse_json
from comity.errors import BadInput
from comity.moderation.errors import NotFound
from comity.moderation.platforms import signatures
from comity.moderation.platforms.github import read_github
from comity.moderation.platforms.gitlab import read_gitlab
from comity.moderation.posts import Delivery, SkipReason
from comity.moderation.settings import ModerationSettings
from comity.serving.callers import mark_as_webhook

Inbox = Callable[[str, Delivery], Awaitable[SkipReason | None]]
"""Stores a delivery durably, with the id that its verdict will have, or says why it need not."""

_log = logging.getLogger("comity.webhooks")


def webhook_routes(settings: ModerationSettings, inbox: Inbox) -> APIRouter:
    """A platform's route refuses everything until its secret is set."""
    router = APIRouter(prefix="/webhooks", include_in_schema=False)

    @router.post("/github")
    async def github(request: Request) -> JSONResponse:
        """Take a signed delivery from GitHub."""
        if not settings.github_webhook_secret:
            raise _closed("COMITY_GITHUB_WEBHOOK_SECRET")
        body, secret = await request.body(), settings.github_webhook_secret.get_secret_value()
        signatures.check_github(secret, request.headers, body)
        event = request.headers.get("x-github-event")
        return await answer(body, lambda: read_github(event, parse_json(_unwrap_form(body))))

    @router.post("/gitlab")
    async def gitlab(request: Request) -> JSONResponse:
        """Take a signed delivery from GitLab."""
        token, signing = settings.gitlab_webhook_secret, settings.gitlab_signing_token
        if not (token or signing):
            raise _closed("COMITY_GITLAB_SIGNING_TOKEN or COMITY_GITLAB_WEBHOOK_SECRET")
        body = await request.body()
        if signing and (not token or "webhook-signature" in request.headers):
            signatures.check_standard(signing.get_secret_value(), request.headers, body)
        else:
            signatures.check_gitlab_token(token.get_secret_value(), request.headers)
        return await answer(body, lambda: read_gitlab(parse_json(body)))

    async def answer(body: bytes, read: Callable[[], Delivery | SkipReason]) -> JSONResponse:
        mark_as_webhook()
        try:
            delivery = read()
        except BadInput as error:
            # GitLab pauses a webhook after four refusals, and drops its events meanwhile.
            _log.warning("a signed delivery was not understood", extra={"error": error.message})
            skipped = {"status": "skipped", "reason": "not_understood", "message": error.message}
            return JSONResponse(skipped)
        # GitHub's signature does not cover its delivery id, so the body identifies a delivery.
        verdict_id = f"verdict_{hashlib.sha256(body).hexdigest()[:32]}"
        if reason := delivery if isinstance(delivery, str) else await inbox(verdict_id, delivery):
            return JSONResponse({"status": "skipped", "reason": reason})
        return JSONResponse({"status": "queued", "id": verdict_id}, 202)

    return router


def _closed(setting: str) -> NotFound:
    return NotFound(f"set {setting} to accept these webhooks", code="webhook_not_configured")


def _unwrap_form(body: bytes) -> bytes:
    """GitHub's default content type is a form, with the JSON as its one field."""
    if not body.startswith(b"payload="):
        return body
    return unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
