"""The OpenAPI document of the `/v1` operations, and the page that shows it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from typing_extensions import TypedDict

from comity.serving.operations import Operation

_REFUSALS: dict[int | str, str] = {
    400: "The request is malformed or invalid; the message names the field.",
    401: "The service has API keys, and the request has none of them.",
    413: "The request is over a limit.",
    429: "The queue is full; try again after `Retry-After` seconds.",
    503: "A runner is down.",
    504: "The deadline passed.",
    "4XX": "Any other refusal.",  # Without it FastAPI would list its own 422, which is never sent.
}
_REFUSALS_WITHOUT_A_BODY = (401, 503)


class ErrorDetail(TypedDict):
    """`code` is for programs, and stable; `message` is for people."""

    code: str
    message: str


class ErrorBody(TypedDict):
    """The body of every refusal."""

    error: ErrorDetail


def describe(api: FastAPI, operations: Sequence[Operation], *, keys_required: bool) -> None:
    """Add routes that only describe: `GatewayApp` answers these paths before FastAPI sees them."""
    for operation in operations:
        has_body = operation.method == "POST"

        def endpoint(request: Any) -> None: ...

        endpoint.__annotations__["request"] = operation.request
        api.add_api_route(
            operation.path,
            endpoint if has_body else lambda: None,
            methods=[operation.method],
            operation_id=operation.name.lower(),
            summary=operation.summary,
            tags=["v1"],
            response_model=operation.response,
            responses={
                status: {"description": _REFUSALS[status], "model": ErrorBody}
                for status in (_REFUSALS if has_body else _REFUSALS_WITHOUT_A_BODY)
            },
            dependencies=[Depends(HTTPBearer(scheme_name="apiKey"))] if keys_required else [],
        )


def mount_page(api: FastAPI, swagger_ui: Path) -> None:
    """Serve Swagger UI at `/docs` from that folder. Relative links work under a path prefix."""

    @api.get("/docs", include_in_schema=False)
    async def page() -> Response:
        return get_swagger_ui_html(
            openapi_url="docs.json",
            title="Comity",
            swagger_js_url="docs/swagger-ui-bundle.js",
            swagger_css_url="docs/swagger-ui.css",
            swagger_favicon_url="playground/icon.svg",
        )

    @api.get("/docs/", include_in_schema=False)
    async def page_with_slash() -> Response:
        return RedirectResponse("../docs")

    api.mount("/docs", StaticFiles(directory=swagger_ui))
