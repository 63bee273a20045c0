"""The wire format between the gateway and a runner in another process. It is JSON only.

One hop is a POST of many calls. The answer is a stream of lines: first the runner's `ModelInfo`,
then an `Outcome` for each call as soon as it is known, with empty lines to show life meanwhile.
A gateway and a runner of different releases meet during a rollout, so fields may only be added.
"""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from comity import errors
from comity.api.limits import MAX_BODY_BYTES
from comity.errors import ComityError

CALLS_PATH = "/v1/calls"
INFO_PATH = "/v1/info"
HEARTBEAT_S = 1.0
MAX_HOP_BYTES = 4 * MAX_BODY_BYTES
"""Written out again, a request can be longer than it came."""

_ERRORS = {
    kind.status: kind
    for kind in (
        errors.BadInput,
        errors.TooLarge,
        errors.Overloaded,
        errors.Unavailable,
        errors.DeadlineExceeded,
    )
}


class HopCall(TypedDict):
    """`headers` carries the request's id and its trace."""

    items: list[Any]
    vector: NotRequired[bool]
    headers: NotRequired[dict[str, str]]


class Failure(TypedDict):
    """A `ComityError` on the wire."""

    status: int
    code: str
    message: str


class Outcome(TypedDict):
    """What became of the hop's call number `call`."""

    call: int
    results: NotRequired[list[Any]]
    error: NotRequired[Failure]


def to_failure(error: ComityError) -> Failure:
    """Write an error down."""
    return {"status": error.status, "code": error.code, "message": error.message}


def from_failure(failure: Failure) -> ComityError:
    """The error again."""
    return _ERRORS.get(failure["status"], ComityError)(failure["message"], code=failure["code"])
