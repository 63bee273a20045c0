"""The review queue of a running gateway: its parts, and the operations that need several."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from comity import github
from comity.api.detectors import DETECTORS
from comity.api.limits import check_texts
from comity.detectors.verdicts import thresholds_in_use
from comity.errors import BadInput, ComityError
from comity.github import context, redelivery
from comity.moderation import deliveries, messages
from comity.moderation.acting import Acting
from comity.moderation.callback import Callback
from comity.moderation.housekeeping import keep_house
from comity.moderation.messages import Flag
from comity.moderation.metrics import ReviewMetrics
from comity.moderation.notifications import Notifier
from comity.moderation.places import locate, locate_text, read_link, thread_key
from comity.moderation.policy import Policies
from comity.moderation.posts import Delivery, SkipReason
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import deciding, listing, repositories, statistics
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import UNGRADED_SEVERITY, Scored, score_texts
from comity.moderation.worker import Handler, Worker
from comity.serving.gateway import Gateway

T = TypeVar("T")

_AUTHOR_LOOKUP_S = 5


class ReviewQueue:
    """Use it within `running`."""

    def __init__(
        self, gateway: Gateway, location: str, settings: ModerationSettings, metrics: ReviewMetrics
    ) -> None:
        self._gateway, self.settings, self._metrics = gateway, settings, metrics
        self.policies = Policies(settings, gateway.settings.text_thresholds)
        self.github, self._callback = github.connect(), Callback(settings)
        self._calls_back, notifier = bool(settings.webhook_callback_url), Notifier(settings)
        on_failure = metrics.database_errors.inc
        self.database = AsyncDatabase(location, settings.webhook_timeout_s, on_failure)
        self.acting = Acting(self.database, self.github, self.policies, settings.github_label)
        scoring = deliveries.Scoring(gateway, self.policies, notifier, self._calls_back)
        handlers: dict[messages.JobKind, Handler] = {
            "score": scoring.score,
            "callback": self._callback.send,
            "label": self.acting.set_label,
            "action": self.acting.act,
            "notify": notifier.send,
        }
        self.worker = Worker(self.database, handlers)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        """The routes' lifespan: open the database, and do its jobs and housekeeping meanwhile."""
        retention = timedelta(days=self.settings.retention_days)
        async with AsyncExitStack() as stack:
            for part in (self.database, self._callback, self.github):
                if part is not None:
                    stack.push_async_callback(part.aclose)
            await self.database.open()
            house = keep_house(self.database, retention, self._metrics, self.policies)
            loops = (self.worker.run(), house, redelivery.run(self.github))
            tasks = [asyncio.create_task(loop) for loop in loops]
            stack.push_async_callback(asyncio.wait, tasks)
            for task in tasks:
                stack.callback(task.cancel)
            yield

    async def write(self, function: Callable[..., T], *arguments: Any) -> T:
        """Change the database, and start on any jobs that this has queued."""
        result = await self.database.write(function, *arguments)
        self.worker.wake()
        return result

    async def accept(self, verdict_id: str, delivery: Delivery) -> SkipReason | None:
        """Store a delivery. Once this returns, it survives a crash."""
        policy = self.policies.of(delivery.source["repository"])
        return await self.write(deliveries.accept, verdict_id, delivery, policy, self._calls_back)

    async def decide(self, flag_id: int, request: messages.DecisionRequest, moderator: str) -> Flag:
        """Confirm or dismiss a flag, or undo that."""
        source = (await self.database.read(listing.row, flag_id)).source
        decider = self._decider(moderator, source, request)
        return self.acting.with_offers(await self.write(deciding.decide, flag_id, request, decider))

    async def report(self, request: messages.ReportRequest, moderator: str) -> Flag:
        """Flag a post that the models missed."""
        check_texts([request.text])
        linked = await self._linked(request.url or "")
        source = {**linked, "url": request.url, "author": request.author}
        decider = self._decider(moderator, source, request)
        if linked.get("event") is None:
            place = locate_text(request.text, thread_key(linked) if linked else "")
        else:
            place = locate(linked)
            source["author"] = request.author or await self._author(linked)
        texts = {"body": request.text}
        scored = await self._score(texts, request.detectors, linked.get("repository", ""))
        scored = scored._replace(severity=max(scored.severity, UNGRADED_SEVERITY))
        finding = Finding(place, source, texts, scored, request.detectors, "report")
        return self.acting.with_offers(await self.write(deciding.report, finding, decider))

    async def suggest(self, text: str, said: Mapping[str, bool]) -> None:
        """Keep a Perspective caller's view of whether each of these detectors applies to a text."""
        texts, source = {"body": text}, {"platform": "perspective"}
        scored = await self._score(texts, list(said), repository="")
        finding = Finding(locate_text(text), source, texts, scored, list(said), "suggestion")
        await self.write(deciding.suggest, finding, said)

    async def thresholds(self, query: messages.ThresholdsQuery) -> messages.Thresholds:
        """What other thresholds would have done, beside the one that the repository has."""
        policy, service = self.policies.of(query.repository or ""), self._gateway.settings
        info = await self._gateway.info(DETECTORS[query.detector].model)
        overrides = {**service.text_thresholds, **policy.thresholds}
        in_use = thresholds_in_use(info, overrides, policy.sensitivity or service.sensitivity)
        if query.detector not in in_use:
            message = f"model {info['version']} was not trained for {query.detector}"
            raise BadInput(message, code="detector_not_available")
        arguments = (query.detector, info["version"], in_use[query.detector], query.repository)
        return await self.database.read(statistics.thresholds, *arguments)

    def _decider(
        self, moderator: str, source: Mapping[str, Any], request: messages.Wishes
    ) -> deciding.Decider:
        wishes = self.acting.wishes(source, request)
        return deciding.Decider(moderator, wishes, self.settings.webhook_callback_decisions)

    async def _linked(self, url: str) -> dict[str, Any]:
        """What a link tells of its post. On another host, the same path is another post."""
        if (linked := read_link(url)) is None:
            return {}
        hosts = await self.database.read(repositories.hosts, linked["platform"])
        if linked["platform"] == "github":
            hosts.add(repositories.host_of(github.read_settings().site_url) or "")
        if hosts and repositories.host_of(url) not in hosts:
            return {}
        return await self.database.read(repositories.identified, linked)

    async def _author(self, source: Mapping[str, Any]) -> str | None:
        """A report does not wait long for GitHub to say who wrote the post."""
        with suppress(ComityError, TimeoutError):
            async with asyncio.timeout(_AUTHOR_LOOKUP_S):
                return (await context.read(self.github, source))["author"]
        return None

    async def _score(
        self, texts: Mapping[str, str], detectors: Sequence[str], repository: str
    ) -> Scored:
        """The scores of missed posts show what a lower threshold would have caught."""
        policy = self.policies.of(repository)
        named = (name for name in (*policy.readers, *detectors) if name in DETECTORS)
        policy = policy.model_copy(update={"detectors": await self._gateway.offered(named)})
        return await score_texts(self._gateway, policy, texts)
