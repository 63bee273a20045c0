"""A webhook's way through the database: stored, then scored, called back and labelled."""

import asyncio
import logging
from collections.abc import Awaitable, Mapping
from typing import Any

from sqlalchemy import Connection

from comity.errors import DeadlineExceeded
from comity.moderation.messages import JobKind
from comity.moderation.places import locate
from comity.moderation.policy import Policies
from comity.moderation.posts import Post
from comity.moderation.receivers import Receivers, can_label
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import erasure, flagging, history, outbox
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import make_verdict, score_texts
from comity.moderation.worker import Effect, Handler
from comity.serving.callers import mark_as_webhook
from comity.serving.gateway import Gateway

_log = logging.getLogger("comity.webhooks")


def accept(connection: Connection, verdict_id: str, post: Post) -> None:
    """Store a delivery for the worker. A deletion waits for nothing, and is carried out here."""
    place = locate(post.source)
    if post.source["action"] == "deleted":
        erasure.erase_post(connection, place)
    elif history.note_delivery(connection, verdict_id):
        payload = {"id": verdict_id, "source": post.source, "texts": post.written}
        outbox.add(connection, "score", place.post_key, payload)


class Deliveries:
    """The handlers of the three kinds of job."""

    def __init__(self, gateway: Gateway, settings: ModerationSettings, policies: Policies) -> None:
        self._gateway, self._settings, self._policies = gateway, settings, policies
        self._receivers = Receivers(settings)
        self.handlers: dict[JobKind, Handler] = {
            "score": self._score,
            "callback": self._call_back,
            "label": self._label,
        }

    async def aclose(self) -> None:
        """Close the connections."""
        await self._receivers.aclose()

    def thread_label(self, source: Mapping[str, Any]) -> str | None:
        """The label that a flag on this post gives its thread, if any."""
        if not (can_label(source) and source["number"]):
            return None
        labels = self._policies.of(source["repository"]).action == "label"
        return self._settings.github_label if labels else None

    async def _score(self, payload: dict[str, Any]) -> Effect:
        mark_as_webhook()
        source, texts = payload["source"], payload["texts"]
        scored = await score_texts(self._gateway, self._policies.of(source["repository"]), texts)
        verdict = make_verdict(payload["id"], source, scored)
        label = self.thread_label(source)
        finding = Finding(locate(source), source, texts, scored, scored.flagging, "model", label)
        fields = {"verdict_id": verdict["id"], "url": source["url"], "flagged": verdict["flagged"]}
        _log.info("verdict", extra=fields)

        def record(connection: Connection) -> None:
            if history.note_version(connection, source):
                flagging.apply(connection, finding)
            # A post that was edited to nothing loses its flag, but has no verdict.
            if texts and self._settings.webhook_callback_url:
                outbox.add(connection, "callback", finding.place.post_key, verdict)

        return record

    async def _call_back(self, payload: dict[str, Any]) -> None:
        await self._in_time(self._receivers.call_back(payload))

    async def _label(self, payload: dict[str, Any]) -> None:
        repository, number = payload["source"]["repository"], payload["source"]["number"]
        label, present = payload["label"], payload["present"]
        await self._in_time(self._receivers.set_label(repository, number, label, present=present))

    async def _in_time(self, request: Awaitable[None]) -> None:
        try:
            async with asyncio.timeout(self._settings.webhook_timeout_s):
                await request
        except TimeoutError:
            raise DeadlineExceeded("no answer within COMITY_WEBHOOK_TIMEOUT_S") from None
