"""The operations of the `/v1` API. HTTP and gRPC both serve this table, so they cannot differ."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from comity.bots.accounts import BotsRequest, BotsResponse
from comity.detectors.plan import DEFAULT_DETECTORS, DETECTORS, THRESHOLD_NAMES
from comity.detectors.results import Analysis
from comity.serving.gateway import Gateway, ServedModels
from comity.serving.limits import MAX_ITEMS
from comity.threads import ThreadsRequest, ThreadsResponse

# `Plan` and the gateway enforce what these schemas describe, with messages that say what to do.
_Detector = Annotated[str, WithJsonSchema({"type": "string", "enum": list(DETECTORS)})]
_SCORE = {"type": "number", "minimum": 0, "maximum": 1}
_Thresholds = Annotated[
    dict[str, float] | None,
    WithJsonSchema(
        {
            "type": ["object", "null"],
            "properties": dict.fromkeys(THRESHOLD_NAMES, _SCORE),
            "additionalProperties": False,
        }
    ),
]


class TextsRequest(BaseModel):
    """Comments, as Markdown or mail. `thresholds` override the service's for this request."""

    model_config = ConfigDict(strict=True, extra="forbid")

    texts: list[str] = Field(
        json_schema_extra={"maxItems": MAX_ITEMS}, examples=[["Thanks, this looks good to me."]]
    )
    thresholds: _Thresholds = Field(default=None, examples=[{"toxicity": 0.5}])


class AnalyzeRequest(TextsRequest):
    """Without `tone_step`, incivility is judged for every text, as `/v1/incivility` does."""

    detectors: Annotated[list[_Detector], Field(json_schema_extra={"minItems": 1})] | None = Field(
        default=None, examples=[list(DEFAULT_DETECTORS)]
    )
    tone_step: bool = True


class ModelsRequest(BaseModel):
    """It has no fields."""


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
