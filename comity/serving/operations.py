"""The operations of the `/v1` API. HTTP and gRPC both serve this table, so they cannot differ."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from comity.api.accounts import BotsRequest, BotsResponse
from comity.api.models import ModelsRequest, ServedModels
from comity.api.texts import Analysis, AnalyzeRequest, TextsRequest
from comity.detectors.plan import DEFAULT_DETECTORS
from comity.serving.gateway import Gateway
from comity.threads import ThreadsRequest, ThreadsResponse


@dataclass(frozen=True)
class Operation:
    """`name` is the gRPC method, and in lower case the last part of the HTTP path."""

    name: str
    summary: str
    request: type[BaseModel]
    response: Any
    run: Callable[[Gateway, Any], Awaitable[Any]]
    method: str = "POST"

    @property
    def path(self) -> str:
        """The HTTP path, which also labels its metrics on both protocols."""
        return f"/v1/{self.name.lower()}"


def _analyze(gateway: Gateway, request: AnalyzeRequest) -> Awaitable[Analysis]:
    detectors = DEFAULT_DETECTORS if request.detectors is None else request.detectors
    return gateway.analyze(
        request.texts, detectors, thresholds=request.thresholds, tone_step=request.tone_step
    )


def _alone(detector: str, summary: str) -> Operation:
    def run(gateway: Gateway, request: TextsRequest) -> Awaitable[Analysis]:
        return gateway.analyze(
            request.texts, [detector], thresholds=request.thresholds, tone_step=False
        )

    return Operation(detector.title(), summary, TextsRequest, Analysis, run)


async def _models(gateway: Gateway, _: ModelsRequest) -> ServedModels:
    return gateway.models()


OPERATIONS = (
    Operation("Analyze", "Run several detectors on each text", AnalyzeRequest, Analysis, _analyze),
    _alone("tone", "Say whether each text carries a tone"),
    _alone("incivility", "Find the uncivil sentences of each text"),
    _alone("toxicity", "Say whether each text is toxic, and where"),
    Operation("Bots", "Tell bots from humans", BotsRequest, BotsResponse, Gateway.bots),
    Operation("Threads", "Assess conversations", ThreadsRequest, ThreadsResponse, Gateway.threads),
    Operation("Models", "List the models in use", ModelsRequest, ServedModels, _models, "GET"),
)
