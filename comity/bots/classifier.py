"""The bot detector, as the runner, the command line and library users call it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from comity.api.accounts import Account, AccountResult, BotOptions, BotsResponse
from comity.artifacts import find_model
from comity.bots.lookup import failed, look_up
from comity.bots.model import BotModel
from comity.bots.verdicts import gather_evidence, judge, verdict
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
        results = [_evidence(index, account) for index, account in enumerate(accounts)]
        judge(model, results, options)
        return {"results": results, "models": {"bots": model.version}}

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
        bare = {i: a.login for i, a in enumerate(accounts) if a.events is a.features is None}
        late = DeadlineExceeded("GitHub had not answered in time; send fewer accounts at once")
        found = {login: failed(login, late) for login in bare.values()}
        waiting = iter(list(found))

        # A few accounts at a time, so that when time or quota runs out, some accounts are
        # complete. Started all at once, each would have made only its first request.
        async def work() -> None:
            for login in waiting:
                found[login] = await look_up(github, self._model(options), login, options)

        with suppress(TimeoutError):
            async with asyncio.timeout(lookup_seconds), asyncio.TaskGroup() as group:
                for _ in range(github.settings.concurrency):
                    group.create_task(work())
        for index, login in bare.items():
            response["results"][index] = found[login]
        return response

    def _model(self, options: BotOptions) -> BotModel:
        return self._models[LOGIN_MODEL if options.use_login else DEFAULT_MODEL]


def _evidence(index: int, account: Account) -> AccountResult:
    if account.events is None:
        unknown = verdict(account.login, "Unknown")
        return {**unknown, "features": account.features} if account.features else unknown
    try:
        return gather_evidence(account.login, account.events)
    except BadInput as error:
        raise BadInput(f"accounts[{index}].{error.message}") from None
