"""The tone runner: `comity serve --runner tone`."""

import bentoml

from comity.hosting.bento import gpu_if_built_for_cuda, service_options
from comity.hosting.services import RunnerService
from comity.inference.loading import load_text_model
from comity.inference.routing import RoutedModel
from comity.serving.context import RunnerContext
from comity.serving.protocol import SCORE_PATH, TextItems
from comity.serving.runner import RunnerResult
from comity.serving.text_runner import TextRunner


@bentoml.service(
    name="comity-tone",
    resources={"cpu": "500m", "memory": "448Mi", **gpu_if_built_for_cuda()},
    **service_options(),
)
class Tone(RunnerService):
    """Whether a text carries a tone. Batched, on a GPU when there is one."""

    runner = "tone"

    async def load(self, context: RunnerContext) -> TextRunner:
        model = load_text_model(self.runner, context.settings.models, context.engine_options)
        return TextRunner(RoutedModel(model, context.multilingual), context)

    @bentoml.api(route=SCORE_PATH, input_spec=TextItems)
    async def score(
        self, items: list[str], vector: bool = False, language: str | None = None
    ) -> RunnerResult:
        """Each text's scores, before any threshold."""
        return await self.queue.score(items, vector=vector, language=language)
