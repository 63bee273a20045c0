"""OpenAI's moderation format. Of its thirteen categories, only `harassment` is assessed."""

import secrets
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from comity.api.bodies import parse_json
from comity.api.texts import TextResult
from comity.api.validation import validate
from comity.errors import BadInput, ComityError, Unauthenticated
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token

_NOT_ASSESSED = (
    "harassment/threatening",
    "hate",
    "hate/threatening",
    "illicit",
    "illicit/violent",
    "self-harm",
    "self-harm/instructions",
    "self-harm/intent",
    "sexual",
    "sexual/minors",
    "violence",
    "violence/graphic",
)
_ERROR_TYPES = {429: "rate_limit_error"}


class _Strings(BaseModel):
    input: list[str]


class _Part(BaseModel):
    type: Literal["text", "image_url"]
    text: str | None = None


class _Parts(BaseModel):
    input: list[_Part]


def moderation_routes(gateway: Gateway) -> APIRouter:
    """`POST /v1/moderations`."""
    router = APIRouter(include_in_schema=False)

    @router.post("/v1/moderations")
    async def moderations(request: Request) -> JSONResponse:
        try:
            gateway.authenticate(bearer_token(request.headers.get("authorization")))
            return JSONResponse(await _moderate(gateway, parse_json(await request.body())))
        except ComityError as error:
            return JSONResponse(_error_body(error), error.status)

    return router


async def _moderate(gateway: Gateway, body: Any) -> dict[str, Any]:
    given = body.get("input") if isinstance(body, dict) else None
    if isinstance(given, list) and given and isinstance(given[0], dict):
        analysis = await gateway.analyze(_texts(validate(_Parts, body).input), ["toxicity"])
        # The parts are one message, with one result: the worst part decides, as in a long text.
        worst = max(analysis["results"], key=lambda result: result["toxicity"]["score"])
        if len(analysis["results"]) < len(given):
            worst["warnings"].append("image_not_assessed")
        results = [worst]
    elif isinstance(given, str) or (isinstance(given, list) and given):
        texts = [given] if isinstance(given, str) else validate(_Strings, body).input
        analysis = await gateway.analyze(texts, ["toxicity"])
        results = analysis["results"]
    else:
        raise BadInput("input must be a string, or a list of one or more strings or parts")
    return {
        "id": f"modr-{secrets.token_hex(16)}",
        "model": f"comity-toxicity-{analysis['models']['toxicity']}",
        "results": [_moderation(result) for result in results],
        "not_assessed": _NOT_ASSESSED,
    }


def _texts(parts: list[_Part]) -> list[str]:
    for index, part in enumerate(parts):
        if part.type == "text" and part.text is None:
            raise BadInput(f"input[{index}].text is missing")
    texts = [part.text or "" for part in parts if part.type == "text"]
    if not texts:
        raise BadInput("input has only images, and Comity assesses only text")
    return texts


def _moderation(result: TextResult) -> dict[str, Any]:
    flagged = result["toxicity"]["label"] == "toxic"

    def categories(harassment: object, others: object) -> dict[str, object]:
        return {"harassment": harassment, **dict.fromkeys(_NOT_ASSESSED, others)}

    return {
        "flagged": flagged,
        "categories": categories(flagged, False),
        "category_scores": categories(result["toxicity"]["score"], 0.0),
        "category_applied_input_types": categories(["text"], []),
        "warnings": result["warnings"],
    }


def _error_body(error: ComityError) -> dict[str, Any]:
    usual_type = "server_error" if error.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": error.message,
            "type": _ERROR_TYPES.get(error.status, usual_type),
            "param": "input" if error.message.startswith("input") else None,
            "code": "invalid_api_key" if isinstance(error, Unauthenticated) else error.code,
        }
    }
