"""The gateway: `comity serve`, or `bentoml serve`."""

from typing import Any

import bentoml

from comity.api.accounts import BotsRequest, BotsResponse
from comity.api.models import ModelsRequest, ServedModels
from comity.api.texts import Analysis, AnalyzeRequest, TextsRequest
from comity.api.threads import ThreadsRequest, ThreadsResponse
from comity.hosting.bento import container_image, service_options
from comity.hosting.services import GatewayService
from runners.bots import Bots
from runners.civility import Civility
from runners.tone import Tone
from runners.toxicity import Toxicity


@bentoml.service(
    name="comity",
    image=container_image(),
    resources={"cpu": "500m", "memory": "256Mi"},
    **service_options(),
)
class Comity(GatewayService):
    """Tone, incivility, toxicity and bot detection. Each API is served on HTTP and on gRPC."""

    # Each runs in this process, in a process of its own, or at its COMITY_*_URL.
    tone_runner = bentoml.depends(Tone)
    incivility_runner = bentoml.depends(Civility)
    toxicity_runner = bentoml.depends(Toxicity)
    bots_runner = bentoml.depends(Bots)

    @bentoml.api(route="/v1/analyze", input_spec=AnalyzeRequest)
    async def analyze(self, **fields: Any) -> Analysis:
        """Run several detectors on each text."""
        return await self.gateway.analyze(**fields)

    @bentoml.api(route="/v1/tone", input_spec=TextsRequest)
    async def tone(self, **fields: Any) -> Analysis:
        """Say whether each text carries a tone."""
        return await self.gateway.analyze(detectors=["tone"], tone_step=False, **fields)

    @bentoml.api(route="/v1/incivility", input_spec=TextsRequest)
    async def incivility(self, **fields: Any) -> Analysis:
        """Find the uncivil sentences of each text."""
        return await self.gateway.analyze(detectors=["incivility"], tone_step=False, **fields)

    @bentoml.api(route="/v1/toxicity", input_spec=TextsRequest)
    async def toxicity(self, **fields: Any) -> Analysis:
        """Say whether each text is toxic, and where."""
        return await self.gateway.analyze(detectors=["toxicity"], tone_step=False, **fields)

    @bentoml.api(route="/v1/bots", input_spec=BotsRequest)
    async def bots(self, **fields: Any) -> BotsResponse:
        """Tell bots from humans."""
        return await self.gateway.bots(BotsRequest(**fields))

    @bentoml.api(route="/v1/threads", input_spec=ThreadsRequest)
    async def threads(self, **fields: Any) -> ThreadsResponse:
        """Assess conversations."""
        return await self.gateway.threads(ThreadsRequest(**fields))

    @bentoml.api(route="/v1/models", input_spec=ModelsRequest)
    async def models(self) -> ServedModels:
        """List the models in use."""
        return self.gateway.models()
