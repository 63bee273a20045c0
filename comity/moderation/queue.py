"""The review queue of a running gateway: its parts, and the operations that need several."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from datetime import timedelta

from comity.api.detectors import DETECTORS, FLAGGING_LABELS
from comity.api.limits import check_texts
from comity.configuration import load
from comity.detectors.verdicts import thresholds_in_use
from comity.errors import BadInput
from comity.moderation import deliveries
from comity.moderation.housekeeping import keep_house
from comity.moderation.messages import (
    DecisionRequest,
    Flag,
    Overview,
    ReportRequest,
    Thresholds,
    ThresholdsQuery,
)
from comity.moderation.metrics import ReviewMetrics
from comity.moderation.places import locate, locate_text, read_link
from comity.moderation.policy import Policies
from comity.moderation.posts import Post
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import deciding, outbox, statistics
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import Scored, score_texts
from comity.moderation.worker import Worker
from comity.serving.gateway import Gateway


class ReviewQueue:
    """Use it within `running`."""

    def __init__(
        self, gateway: Gateway, location: str, settings: ModerationSettings, metrics: ReviewMetrics
    ) -> None:
        webhooks = load(ModerationSettings)
        if settings.webhook_callback_decisions and not webhooks.webhook_callback_url:
            raise BadInput("COMITY_WEBHOOK_CALLBACK_DECISIONS needs COMITY_WEBHOOK_CALLBACK_URL")
        self._gateway, self._settings, self._metrics = gateway, settings, metrics
        self._policies = Policies(webhooks)
        self._deliveries = deliveries.Deliveries(gateway, webhooks, self._policies)
        on_failure = metrics.database_errors.inc
        self.database = AsyncDatabase(location, webhooks.webhook_timeout_s, on_failure)
        self.worker = Worker(self.database, self._deliveries.handlers)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Open the database, and do its jobs and housekeeping meanwhile."""
        retention = timedelta(days=self._settings.retention_days)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.database.aclose)
            stack.push_async_callback(self._deliveries.aclose)
            await self.database.open()
            loops = (self.worker.run(), keep_house(self.database, retention, self._metrics))
            tasks = [asyncio.create_task(loop) for loop in loops]
            stack.push_async_callback(asyncio.wait, tasks)
            for task in tasks:
                stack.callback(task.cancel)
            yield

    async def accept(self, verdict_id: str, post: Post) -> None:
        """Store a delivery. Once this returns, it survives a crash."""
        await self.database.write(deliveries.accept, verdict_id, post)
        self.worker.wake()

    async def decide(self, flag_id: int, request: DecisionRequest, moderator: str) -> Flag:
        """Confirm or dismiss a flag, or undo that."""
        call_back = self._settings.webhook_callback_decisions
        flag = await self.database.write(deciding.decide, flag_id, request, moderator, call_back)
        self.worker.wake()
        return flag

    async def report(self, request: ReportRequest, moderator: str) -> Flag:
        """Flag a post that the models missed."""
        check_texts([request.text])
        linked = read_link(request.url or "")
        author = request.author and request.author.lstrip("@")
        source = {**(linked or {}), "url": request.url, "author": author}
        texts = {"body": request.text}
        finding = Finding(
            locate(linked) if linked else locate_text(request.text),
            source,
            texts,
            await self._score(texts, request.detectors, source.get("repository") or ""),
            request.detectors,
            "report",
            self._deliveries.thread_label(linked) if linked else None,
        )
        call_back = self._settings.webhook_callback_decisions
        flag = await self.database.write(deciding.report, finding, moderator, call_back)
        self.worker.wake()
        return flag

    async def suggest(self, text: str, said: Mapping[str, bool]) -> None:
        """Keep a Perspective caller's view of whether each of these detectors applies to a text."""
        texts, detectors = {"body": text}, list(said)
        scored = await self._score(texts, detectors, repository="")
        source = {"platform": "perspective"}
        finding = Finding(locate_text(text), source, texts, scored, detectors, "suggestion")
        await self.database.write(deciding.suggest, finding, said)

    async def overview(self, moderator: str) -> Overview:
        """What the page needs before it shows anything. It does not depend on any runner."""
        counts = await self.database.read(outbox.counts)
        return {
            "moderator": moderator,
            "open_flags": await self.database.read(statistics.open_flags),
            "failing_jobs": sum(failing for _, failing in counts.values()),
            "repositories": await self.database.read(statistics.repositories),
            "detectors": list(FLAGGING_LABELS),
            "retention_days": self._settings.retention_days,
        }

    async def thresholds(self, query: ThresholdsQuery) -> Thresholds:
        """What other thresholds would have done, beside the one that the repository has."""
        policy, service = self._policies.of(query.repository or ""), self._gateway.settings
        info = await self._gateway.info(DETECTORS[query.detector].model)
        overrides = {**service.text_thresholds, **policy.thresholds}
        in_use = thresholds_in_use(info, overrides, policy.sensitivity or service.sensitivity)
        if query.detector not in in_use:
            message = f"model {info['version']} was not trained for {query.detector}"
            raise BadInput(message, code="detector_not_available")
        arguments = (query.detector, info["version"], in_use[query.detector], query.repository)
        return await self.database.read(statistics.thresholds, *arguments)

    async def _score(
        self, texts: Mapping[str, str], detectors: Sequence[str], repository: str
    ) -> Scored:
        """The scores of missed posts show what a lower threshold would have caught."""
        policy = self._policies.of(repository)
        offered = await self._gateway.offered(dict.fromkeys((*policy.detectors, *detectors)))
        return await score_texts(self._gateway, replace(policy, detectors=tuple(offered)), texts)
