"""The review queue of a running gateway: its parts, and the operations that need several."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from comity import github
from comity.api.detectors import DETECTORS, FLAGGING_LABELS
from comity.api.limits import check_texts
from comity.detectors.verdicts import thresholds_in_use
from comity.errors import BadInput, ComityError
from comity.github import context, redelivery
from comity.moderation import deliveries, messages, states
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
from comity.moderation.store import deciding, listing, outbox, repositories, statistics
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import UNGRADED_SEVERITY, Scored, score_texts
from comity.moderation.worker import Handler, Worker
from comity.serving.gateway import Gateway

_AUTHOR_LOOKUP_S = 5


class ReviewQueue:
    """Use it within `running`."""

    def __init__(
        self, gateway: Gateway, location: str, settings: ModerationSettings, metrics: ReviewMetrics
    ) -> None:
        self._gateway, self._settings, self._metrics = gateway, settings, metrics
        self._policies = Policies(settings, tuned=gateway.settings.text_thresholds)
        self._github, self._callback = github.connect(), Callback(settings)
        self._calls_back = settings.webhook_callback_url is not None
        on_failure = metrics.database_errors.inc
        self.database = AsyncDatabase(location, settings.webhook_timeout_s, on_failure)
        self._acting = Acting(self.database, self._github, self._policies, settings.github_label)
        notifier = Notifier(settings)
        scoring = deliveries.Scoring(
            gateway, self._policies, self._acting, notifier, self._calls_back
        )
        handlers: dict[messages.JobKind, Handler] = {
            "score": scoring.score,
            "callback": self._callback.send,
            "label": self._acting.set_label,
            "action": self._acting.act,
            "notify": notifier.send,
        }
        self.worker = Worker(self.database, handlers)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Open the database, and do its jobs and housekeeping meanwhile."""
        retention = timedelta(days=self._settings.retention_days)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.database.aclose)
            stack.push_async_callback(self._callback.aclose)
            await self.database.open()
            house = keep_house(self.database, retention, self._metrics, self._policies)
            loops = [self.worker.run(), house]
            if self._github:
                stack.push_async_callback(self._github.aclose)
                loops.append(redelivery.run(self._github))
            tasks = [asyncio.create_task(loop) for loop in loops]
            stack.push_async_callback(asyncio.wait, tasks)
            for task in tasks:
                stack.callback(task.cancel)
            yield

    async def accept(self, verdict_id: str, delivery: Delivery) -> SkipReason | None:
        """Store a delivery. Once this returns, it survives a crash."""
        policy = self._policies.of(delivery.source["repository"])
        arguments = (verdict_id, delivery, policy, self._calls_back)
        reason = await self.database.write(deliveries.accept, *arguments)
        self.worker.wake()
        return reason

    async def page(self, query: messages.FlagQuery) -> messages.FlagPage:
        """A page of the queue."""
        page = await self.database.read(listing.page, query)
        return {"flags": [self._with_offers(flag) for flag in page["flags"]], "next": page["next"]}

    async def one(self, flag_id: int) -> Flag:
        """One flag."""
        return self._with_offers(await self.database.read(listing.one, flag_id))

    async def surroundings(self, flag_id: int) -> context.Context:
        """What GitHub shows around a flagged post now."""
        flag = await self.database.read(listing.row, flag_id)
        if flag.source.get("event") is None:
            raise BadInput("This flag has no link to a post", code="no_context")
        return await context.read(self._github, flag.source)

    async def decide(self, flag_id: int, request: messages.DecisionRequest, moderator: str) -> Flag:
        """Confirm or dismiss a flag, or undo that."""
        effects = self._effects((await self.database.read(listing.row, flag_id)).source, request)
        flag = await self.database.write(deciding.decide, flag_id, request, moderator, effects)
        self.worker.wake()
        return self._with_offers(flag)

    async def report(self, request: messages.ReportRequest, moderator: str) -> Flag:
        """Flag a post that the models missed."""
        check_texts([request.text])
        linked = await self._linked(request.url or "")
        source = {
            **linked,
            "url": request.url,
            "author": (request.author or "").lstrip("@") or None,
        }
        effects = self._effects(source, request)
        if linked.get("event") is None:
            place = locate_text(request.text, thread_key(linked) if linked else "")
        else:
            place = locate(linked)
            source["author"] = source["author"] or await self._author(linked)
        texts = {"body": request.text}
        scored = await self._score(texts, request.detectors, linked.get("repository", ""))
        scored = scored._replace(severity=max(scored.severity, UNGRADED_SEVERITY))
        finding = Finding(place, source, texts, scored, request.detectors, "report")
        flag = await self.database.write(deciding.report, finding, moderator, effects)
        self.worker.wake()
        return self._with_offers(flag)

    async def suggest(self, text: str, said: Mapping[str, bool]) -> None:
        """Keep a Perspective caller's view of whether each of these detectors applies to a text."""
        texts, detectors = {"body": text}, list(said)
        scored = await self._score(texts, detectors, repository="")
        source = {"platform": "perspective"}
        finding = Finding(locate_text(text), source, texts, scored, detectors, "suggestion")
        await self.database.write(deciding.suggest, finding, said)

    async def overview(self, moderator: str) -> messages.Overview:
        """What the page needs before it shows anything. It does not depend on any runner."""
        counts = await self.database.read(outbox.counts)
        return {
            "moderator": moderator,
            "open_flags": await self.database.read(statistics.open_flags),
            "failing_jobs": sum(failing for _, failing in counts.values()),
            "repositories": await self.database.read(statistics.repositories),
            "detectors": list(FLAGGING_LABELS),
            "reasons": list(messages.REASONS),
            "retention_days": self._settings.retention_days,
            "policy_error": self._policies.refresh(),
        }

    async def thresholds(self, query: messages.ThresholdsQuery) -> messages.Thresholds:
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

    def _with_offers(self, flag: Flag) -> Flag:
        if flag["status"] in states.DECIDABLE and flag["texts"] is not None:
            flag["offered"] = self._acting.offered(flag["source"])
        if "reply" in flag["offered"]:
            flag["replies"] = self._policies.of(flag["source"]["repository"]).replies
        return flag

    def _effects(self, source: Mapping[str, Any], request: messages.Wishes) -> deciding.Effects:
        label, wishes = self._acting.label(source), self._acting.wishes(source, request)
        return deciding.Effects(label, wishes, self._settings.webhook_callback_decisions)

    async def _linked(self, url: str) -> dict[str, Any]:
        """What a link tells of its post. On another host, the same path is another post."""
        if (linked := read_link(url)) is None:
            return {}
        hosts = await self.database.read(repositories.hosts, linked["platform"])
        if linked["platform"] == "github":
            api_host = repositories.host_of(github.read_settings().api_url) or ""
            hosts.add(api_host.removeprefix("api."))
        if hosts and repositories.host_of(url) not in hosts:
            return {}
        return await self.database.read(repositories.identified, linked)

    async def _author(self, source: Mapping[str, Any]) -> str | None:
        """A report does not wait long for GitHub to say who wrote the post."""
        with suppress(ComityError, TimeoutError):
            async with asyncio.timeout(_AUTHOR_LOOKUP_S):
                return await context.author(self._github, source)
        return None

    async def _score(
        self, texts: Mapping[str, str], detectors: Sequence[str], repository: str
    ) -> Scored:
        """The scores of missed posts show what a lower threshold would have caught."""
        policy = self._policies.of(repository)
        named = dict.fromkeys((*policy.detectors, *detectors))
        offered = await self._gateway.offered(name for name in named if name in DETECTORS)
        return await score_texts(self._gateway, replace(policy, detectors=tuple(offered)), texts)
