"""OpenAI's moderation format. Five of its thirteen categories have a detector."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from comity.api.bodies import parse_json
from comity.api.detectors import FLAGGING_LABELS
from comity.api.validation import validate
from comity.detectors.merging import merge_results
from comity.errors import BadInput, ComityError, Unauthenticated
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token

_CATEGORIES = {
    "harassment": "toxicity",
    "harassment/threatening": "threat",
    "hate": "identity_attack",
    "hate/threatening": None,
    "illicit": None,
    "illicit/violent": None,
    "self-harm": None,
    "self-harm/instructions": None,
    "self-harm/intent": None,
    "sexual": "sexual",
    "sexual/minors": None,
    "violence": "threat",
    "violence/graphic": None,
}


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
    detectors = await gateway.offered(dict.fromkeys(filter(None, _CATEGORIES.values())))
    results: Sequence[Mapping[str, Any]]
    if isinstance(given, list) and given and isinstance(given[0], dict):
        analysis = await gateway.analyze(_texts(validate(_Parts, body).input), detectors)
        results = [merge_results(analysis["results"])]
        if len(analysis["results"]) < len(given):
            results[0]["warnings"].append("image_not_assessed")
    elif isinstance(given, str) or (isinstance(given, list) and given):
        texts = [given] if isinstance(given, str) else validate(_Strings, body).input
        analysis = await gateway.analyze(texts, detectors)
        results = analysis["results"]
    else:
        raise BadInput("input must be a string, or a list of one or more strings or parts")
    return {
        "id": f"modr-{secrets.token_hex(16)}",
        "model": f"comity-toxicity-{analysis['models']['toxicity']}",
        "results": [_moderation(result) for result in results],
        "not_assessed": [name for name, behind in _CATEGORIES.items() if behind not in detectors],
    }


def _texts(parts: list[_Part]) -> list[str]:
    for index, part in enumerate(parts):
        if part.type == "text" and part.text is None:
            raise BadInput(f"input[{index}].text is missing")
    texts = [part.text or "" for part in parts if part.type == "text"]
    if not texts:
        raise BadInput("input has only images, and Comity assesses only text")
    return texts


def _moderation(result: Mapping[str, Any]) -> dict[str, Any]:
    assessed = {
        name: behind
        for name, behind in _CATEGORIES.items()
        if behind and behind in result and result["assessed"]
    }
    found = {
        n: result[behind]["label"] == FLAGGING_LABELS[behind] for n, behind in assessed.items()
    }
    scores = {name: result[behind]["score"] for name, behind in assessed.items()}
    return {
        "flagged": any(found.values()),
        "categories": dict.fromkeys(_CATEGORIES, False) | found,
        "category_scores": dict.fromkeys(_CATEGORIES, 0.0) | scores,
        "category_applied_input_types": {n: ["text"] if n in assessed else [] for n in _CATEGORIES},
        "assessed": result["assessed"],
        "warnings": result["warnings"],
    }


def _error_body(error: ComityError) -> dict[str, Any]:
    usual_type = "server_error" if error.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": error.message,
            "type": "rate_limit_error" if error.status == 429 else usual_type,
            "param": "input" if error.message.startswith("input") else None,
            "code": "invalid_api_key" if isinstance(error, Unauthenticated) else error.code,
        }
    }
