"""The runner protocol: how a gateway calls a runner in another process. It is JSON only.

One POST carries many calls of the runner's `score`. The answer is a stream of lines: first the
runner's `ModelInfo`, then a `CallResult` for each call as soon as it is known, with empty lines as
a heartbeat. Two releases meet during a rollout, so fields may only be added.
"""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BaseModel, field_validator
from typing_extensions import TypedDict

from comity.api.accounts import BotsRequest
from comity.api.languages import language_code
from comity.api.limits import MAX_BODY_BYTES, MAX_JSON_VALUES, check_texts
from comity.errors import BY_STATUS, ComityError
from comity.serving.callers import ANONYMOUS, VALID_NAME

CALLS_PATH = "/v1/calls"
SCORE_PATH = "/v1/score"
"""One call with a plain JSON answer, which is what BentoML's clients make."""
INFO_PATH = "/v1/info"
HEARTBEAT_S = 1.0
MAX_REQUEST_BYTES = 4 * MAX_BODY_BYTES
"""A caller's request can grow when the gateway serializes it again."""
MAX_REQUEST_VALUES = 2 * MAX_JSON_VALUES
KEY_HEADER = "x-comity-runner-key"
"""The gateway leaves `Authorization` to a proxy's credentials in the runner's URL."""
CALLER_HEADER = "x-comity-caller"
"""Whose a call is. It is also an HTTP header of a request that carries one call alone."""


class TextItems(BaseModel):
    """The arguments of a text runner's `score`. `vector` asks for each text's vector too."""

    items: list[str]
    vector: bool = False
    language: Annotated[str, AfterValidator(language_code)] | None = None

    @field_validator("items")
    @classmethod
    def _within_limits(cls, texts: list[str]) -> list[str]:
        check_texts(texts)
        return texts


class AccountItems(BaseModel):
    """The arguments of the bots runner's `score`."""

    items: list[BotsRequest]


class RunnerCall(TypedDict):
    """`headers` carries the request's id, its trace and its caller."""

    items: list[Any]
    vector: NotRequired[bool]
    language: NotRequired[str | None]
    headers: NotRequired[dict[str, str]]


class Failure(TypedDict):
    """A `ComityError` on the wire."""

    status: int
    code: str
    message: str


class CallResult(TypedDict):
    """The results or the error of the request's call number `call`."""

    call: int
    results: NotRequired[list[Any]]
    error: NotRequired[Failure]


def caller_in(headers: Mapping[str, str]) -> str:
    """The caller that a gateway named. One of an earlier release names none."""
    name = headers.get(CALLER_HEADER, "")
    return name if VALID_NAME.fullmatch(name) else ANONYMOUS


def to_failure(error: ComityError) -> Failure:
    """Serialize an error."""
    return {"status": error.status, "code": error.code, "message": error.message}


def from_failure(failure: Failure) -> ComityError:
    """Deserialize an error."""
    return BY_STATUS.get(failure["status"], ComityError)(failure["message"], code=failure["code"])
