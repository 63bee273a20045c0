"""The bots runner: `comity serve --runner bots`."""

import bentoml

from comity.api.accounts import BotsRequest
from comity.bots.classifier import BotClassifier
from comity.github import GitHubClient, read_settings
from comity.hosting.bento import service_options
from comity.hosting.services import RunnerService
from comity.serving.bot_runner import BotRunner
from comity.serving.context import RunnerContext
from comity.serving.protocol import SCORE_PATH, AccountItems
from comity.serving.runner import RunnerResult


@bentoml.service(
    name="comity-bots", resources={"cpu": "250m", "memory": "256Mi"}, **service_options()
)
class Bots(RunnerService):
    """Whether an account is a bot, on the CPU. It is this runner that asks GitHub."""

    runner = "bots"

    async def load(self, context: RunnerContext) -> BotRunner:
        github = await context.enter_async_context(GitHubClient(read_settings()))
        return BotRunner(BotClassifier(context.settings.models), github, context)

    @bentoml.api(route=SCORE_PATH, input_spec=AccountItems)
    async def score(self, items: list[BotsRequest]) -> RunnerResult:
        """The answer to each request about accounts."""
        return await self.queue.score(items)
