"""Google's error body, with the details that Perspective's clients parse."""

from typing import Any

from comity.errors import BadInput, ComityError

_DETAIL_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    413: "INVALID_ARGUMENT",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


class Refusal(BadInput):
    """A request that Perspective would refuse too, under the same `errorType`."""

    def __init__(self, error_type: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = {"errorType": error_type, **details}


def error_body(error: ComityError) -> dict[str, Any]:
    """The JSON that goes with `error.status`."""
    body: dict[str, Any] = {
        "code": error.status,
        "message": error.message,
        "status": _STATUS_NAMES.get(error.status, "INTERNAL"),
    }
    if isinstance(error, BadInput):
        details = error.details if isinstance(error, Refusal) else {"errorType": "INVALID_REQUEST"}
        body["details"] = [{"@type": _DETAIL_TYPE, **details}]
    return {"error": body}
