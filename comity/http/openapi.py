"""The OpenAPI description of the `/v1` operations, from the types that they are served with."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from comity.serving.operations import OPERATIONS, Operation

_REFUSALS = {
    400: "The request is malformed or invalid; the message names the field.",
    401: "The service has API keys, and the request has none of them.",
    413: "The request is over a limit.",
    429: "The queue is full; try again after `Retry-After` seconds.",
    503: "A runner is down.",
    504: "The deadline passed.",
}
_REFUSALS_WITHOUT_A_BODY = (401, 503)


class ErrorDetail(TypedDict):
    """`code` is for programs, and stable; `message` is for people."""

    code: str
    message: str


class ErrorBody(TypedDict):
    """The body of every refusal."""

    error: ErrorDetail


def describe_operations(api: FastAPI, *, keys_required: bool) -> None:
    """Add them to the document of `api`, which does not route them and so cannot know them."""
    describe_routes = api.openapi

    def openapi() -> dict[str, Any]:
        document = describe_routes()
        if OPERATIONS[0].path not in document["paths"]:
            _add_operations(document, keys_required)
        return document

    api.openapi = openapi  # type: ignore[method-assign]


def _add_operations(document: dict[str, Any], keys_required: bool) -> None:
    kinds = [ErrorBody, *(op.response for op in OPERATIONS)]
    kinds += [op.request for op in OPERATIONS if op.method == "POST"]
    schemas, definitions = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in dict.fromkeys(kinds)],
        ref_template="#/components/schemas/{model}",
    )
    contents = {
        kind: {"content": {"application/json": {"schema": schema}}}
        for (kind, _), schema in schemas.items()
    }
    components = document.setdefault("components", {})
    components.setdefault("schemas", {}).update(definitions["$defs"])
    components.setdefault("securitySchemes", {})["apiKey"] = {"type": "http", "scheme": "bearer"}
    security: list[dict[str, list[str]]] = [{"apiKey": []}] if keys_required else []
    paths = {
        op.path: {op.method.lower(): {**_describe(op, contents), "security": security}}
        for op in OPERATIONS
    }
    document["paths"] = paths | document["paths"]


def _describe(operation: Operation, contents: dict[Any, dict[str, Any]]) -> dict[str, Any]:
    has_body = operation.method == "POST"
    responses = {"200": {"description": "The answer.", **contents[operation.response]}}
    for status in _REFUSALS if has_body else _REFUSALS_WITHOUT_A_BODY:
        responses[str(status)] = {"description": _REFUSALS[status], **contents[ErrorBody]}
    described: dict[str, Any] = {
        "operationId": operation.name.lower(),
        "summary": operation.summary,
        "tags": ["v1"],
        "responses": responses,
    }
    if has_body:
        described["requestBody"] = {"required": True, **contents[operation.request]}
    return described
