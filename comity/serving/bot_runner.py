"""The runner of the bot models."""

import asyncio
from collections.abc import Sequence
from typing import Any

from comity.api.accounts import Account, BotsRequest, BotsResponse
from comity.bots.classifier import DEFAULT_MODEL, BotClassifier
from comity.bots.model import THRESHOLD
from comity.github import GitHubClient
from comity.inference.model import ModelInfo
from comity.serving.admission import Budget, Claim
from comity.serving.batching import BatchingRunner
from comity.serving.callers import current_caller
from comity.serving.context import RunnerContext
from comity.serving.fair_queue import Unit
from comity.serving.runner import RunnerResult

# An event costs a small part of what a text model's token does.
_EVENTS_PER_TOKEN = 4
_TOKENS_PER_ACCOUNT = 4
_BATCH_TOKENS = 256
# A request of over 4,000 events would keep a worker from comments for a tenth of a second.
_LONG_TOKENS = 1024
_MAX_CALLS_WAITING_FOR_GITHUB = 256
# Look-ups stop short of the deadline, so that the accounts already found are still answered.
_LOOKUP_SHARE_OF_DEADLINE = 0.8


class BotRunner(BatchingRunner):
    """Items are `BotsRequest`s and results `BotsResponse`s. Waiting for GitHub holds no worker."""

    def __init__(
        self, classifier: BotClassifier, github: GitHubClient, context: RunnerContext
    ) -> None:
        self._classifier = classifier
        self._github = github
        self._lookup_s = context.settings.timeout_s * _LOOKUP_SHARE_OF_DEADLINE
        refusal = "too many requests are waiting for GitHub; try again shortly"
        self._lookups = Budget(_MAX_CALLS_WAITING_FOR_GITHUB, 1, refusal)
        info: ModelInfo = {
            "name": "bots",
            "version": classifier.versions[DEFAULT_MODEL],
            "device": "cpu",
            "thresholds": {"bot": THRESHOLD},
        }
        super().__init__(info, context, _BATCH_TOKENS)

    def estimate_tokens(self, item: BotsRequest) -> int:
        """The cost in a text model's tokens, so that one setting bounds every queue."""
        events = sum(len(account.events or ()) for account in item.accounts)
        return 1 + events // _EVENTS_PER_TOKEN + _TOKENS_PER_ACCOUNT * len(item.accounts)

    def work(self, units: Sequence[Unit]) -> list[tuple[Unit, Any]]:
        """Classify by the supplied events and features."""
        results = [(unit, self._classify(unit)) for unit in units if unit.tokens <= _LONG_TOKENS]
        for unit in units:
            if unit.tokens > _LONG_TOKENS:
                # Under a name of its own, so that the same caller's long comments do not wait.
                self._long_work.submit(f"bots of {unit.call.caller}", self.attempt, unit, self._run)
        return results

    def score(
        self, items: Sequence[Any], *, vector: bool = False, language: str | None = None
    ) -> asyncio.Future[RunnerResult]:
        """Queue a call; accounts with neither events nor features are then looked up."""
        if not any(_needs_lookup(account) for request in items for account in request.accounts):
            return super().score(items)
        claim = Claim(self._lookups, current_caller.get())
        self.admit(claim, 1)
        task = asyncio.create_task(self._with_lookups(items))
        task.add_done_callback(lambda _: claim.release())
        return task

    def _classify(self, unit: Unit) -> BotsResponse:
        return self._classifier.classify_offline(unit.content.accounts, unit.content)

    def _run(self, unit: Unit) -> None:
        self.deliver([(unit, self._classify(unit))])

    async def _with_lookups(self, requests: Sequence[BotsRequest]) -> RunnerResult:
        answer = await super().score(requests)
        for request, response in zip(requests, answer.results, strict=True):
            wanted = {
                i: account for i, account in enumerate(request.accounts) if _needs_lookup(account)
            }
            found = await self._classifier.classify(
                list(wanted.values()), request, self._github, self._lookup_s
            )
            for index, result in zip(wanted, found["results"], strict=True):
                response["results"][index] = result
        return answer


def _needs_lookup(account: Account) -> bool:
    return account.events is None and account.features is None
