"""The bot detector, as the runner, the command line and library users call it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from comity.api.accounts import Account, AccountResult, BotOptions, BotsResponse
from comity.artifacts import find_model
from comity.bots.lookup import failed, look_up
from comity.bots.model import BotModel
from comity.bots.verdicts import Evidence, gather_evidence, judge
from comity.errors import BadInput, DeadlineExceeded
from comity.github import GitHubClient
from comity.model_store import models_folder

DEFAULT_MODEL = "bots"
LOGIN_MODEL = "bots-login"
_DEFAULTS = BotOptions()


class BotClassifier:
    """Both bot models, each from `models` if it is there and else the bundled one."""

    def __init__(self, models: str | Path | None = None) -> None:
        folder = models_folder(models)
        self._models = {
            name: BotModel(find_model(name, folder)) for name in (DEFAULT_MODEL, LOGIN_MODEL)
        }
        self.versions = {name: model.version for name, model in self._models.items()}

    def classify_offline(
        self, accounts: Sequence[Account], options: BotOptions = _DEFAULTS
    ) -> BotsResponse:
        """Classify by the supplied events or features; an account with neither is Unknown.

        `BadInput` names a malformed event.
        """
        model = self._model(options)
        evidence = [_evidence(index, account) for index, account in enumerate(accounts)]
        return {"results": judge(model, evidence, options), "models": {"bots": model.version}}

    async def classify(
        self,
        accounts: Sequence[Account],
        options: BotOptions,
        github: GitHubClient,
        lookup_seconds: float | None = None,
    ) -> BotsResponse:
        """Like `classify_offline`, but accounts with neither events nor features are looked up.

        One that GitHub cannot answer for, or not within `lookup_seconds`, gets an `error`.
        """
        response = self.classify_offline(accounts, options)
        wanted = {
            index: account.login
            for index, account in enumerate(accounts)
            if account.events is None and account.features is None
        }
        if wanted:
            found = await self._look_up_all(list(wanted.values()), options, github, lookup_seconds)
            for index, login in wanted.items():
                response["results"][index] = found[login]
        return response

    async def _look_up_all(
        self, logins: list[str], options: BotOptions, github: GitHubClient, seconds: float | None
    ) -> dict[str, AccountResult]:
        late = DeadlineExceeded("GitHub had not answered in time; send fewer accounts at once")
        results = {login: failed(login, late) for login in logins}
        waiting = iter(list(results))

        # A few accounts at a time, so that when time or quota runs out, some accounts are
        # complete. Started all at once, each would have made only its first request.
        async def work() -> None:
            for login in waiting:
                results[login] = await look_up(github, self._model(options), login, options)

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                for _ in range(github.settings.concurrency):
                    group.create_task(work())
        return results

    def _model(self, options: BotOptions) -> BotModel:
        return self._models[LOGIN_MODEL if options.use_login else DEFAULT_MODEL]


def _evidence(index: int, account: Account) -> Evidence:
    if account.events is None:
        return Evidence(account.login, account.features)
    try:
        return gather_evidence(account.login, account.events)
    except BadInput as error:
        raise BadInput(f"accounts[{index}].{error.message}") from None
