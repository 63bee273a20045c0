"""The discovery document, from which Google's client libraries build their methods."""

from functools import cache
from typing import Any

from pydantic.json_schema import models_json_schema

from comity.compat.perspective import messages

VERSION = "v1alpha1"
_METHODS: dict[str, tuple[type[messages.Message], type[messages.Message]]] = {
    "analyze": (messages.AnalyzeCommentRequest, messages.AnalyzeCommentResponse),
    "suggestscore": (messages.SuggestCommentScoreRequest, messages.SuggestCommentScoreResponse),
}
_PARAMETERS: dict[str, dict[str, Any]] = {
    "key": {"type": "string", "description": "An API key of this service."},
    "alt": {"type": "string", "enum": ["json"], "default": "json"},
    "fields": {"type": "string", "description": "Ignored: responses are always whole."},
    "prettyPrint": {"type": "boolean", "description": "Ignored."},
    "quotaUser": {"type": "string", "description": "Ignored."},
}


def discovery_document(root_url: str) -> dict[str, Any]:
    """Clients send their comments to `root_url`, so it must be the address that they can reach."""
    root_url = root_url.rstrip("/") + "/"
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "protocol": "rest",
        "id": f"commentanalyzer:{VERSION}",
        "name": "commentanalyzer",
        "version": VERSION,
        "title": "Comity's Perspective-compatible API",
        "description": "Scores comments with Comity's models, in the format of Perspective API.",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "basePath": "",
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: {**spec, "location": "query"} for name, spec in _PARAMETERS.items()},
        "schemas": _schemas(),
        "resources": {"comments": {"methods": {name: _method(name) for name in _METHODS}}},
    }


def _method(name: str) -> dict[str, Any]:
    request, response = _METHODS[name]
    return {
        "id": f"commentanalyzer.comments.{name}",
        "description": request.__doc__,
        "httpMethod": "POST",
        "path": f"{VERSION}/comments:{name}",
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": request.__name__},
        "response": {"$ref": response.__name__},
    }


@cache
def _schemas() -> dict[str, Any]:
    _, document = models_json_schema(
        [(model, "validation") for pair in _METHODS.values() for model in pair],
        ref_template="{model}",
    )
    return {name: {"id": name, **_simplify(schema)} for name, schema in document["$defs"].items()}


def _simplify(schema: dict[str, Any]) -> dict[str, Any]:
    """Discovery's dialect of JSON Schema has no unions; the first choice is the usual one."""
    schema = schema.get("anyOf", [schema])[0]
    simple = {key: schema[key] for key in ("$ref", "type", "enum", "description") if key in schema}
    for key in ("items", "additionalProperties"):
        if key in schema:
            simple[key] = _simplify(schema[key])
    if "properties" in schema:
        simple["properties"] = {
            name: _simplify(field) for name, field in schema["properties"].items()
        }
    return simple
