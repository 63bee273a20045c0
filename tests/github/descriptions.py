"""GitHub's published descriptions of its REST API, its webhooks and its GraphQL schema.

`make test` puts them in .tools/github. Each is read on first use, in about a third of a second.
"""

import json
import re
from functools import cache
from pathlib import Path

import graphql
import jsonschema_rs

FOLDER = Path(__file__).resolve().parents[2] / ".tools" / "github"
PRESENT = (FOLDER / "graphql.json").exists()
ABSENT = "GitHub's API descriptions are not in .tools/github; `make test` fetches them with npm"

_BLANKS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}
_FORMATS = {
    "date-time": "2020-01-01T00:00:00Z",
    "uri": "https://github.example/x",
    "email": "x@github.example",
}
_compiled = {}


class Mismatch(AssertionError):
    """Something is not as GitHub describes it."""


@cache
def _document(name):
    return json.loads((FOLDER / f"{name}.json").read_bytes())


@cache
def graphql_schema():
    return graphql.build_client_schema(_document("graphql"), assume_valid=True)


@cache
def graphql_document(text):
    document = graphql.parse(text)
    if errors := graphql.validate(graphql_schema(), document):
        raise Mismatch(f"{errors[0].message} in {text}")
    return document


class Schema:
    def __init__(self, schema):
        self.schema = schema
        self.validator = jsonschema_rs.Draft202012Validator(schema, validate_formats=True)

    def check(self, value):
        for error in self.validator.iter_errors(value):
            raise Mismatch(f"{error.instance_path}: {error.message[-300:]}")
        return value

    def completed(self, value):
        """`value` with a placeholder for each required field that it lacks, and then checked."""
        return self.check(_complete(self.schema, value))


class Operation:
    """One method on one path of the REST API."""

    def __init__(self, template, method):
        self._described = _document("rest")["paths"][template][method]
        self._name = f"{method} {template}"
        parameters = _inline("rest", self._described.get("parameters", []))
        self._query = {one["name"]: one["schema"] for one in parameters if one["in"] == "query"}
        self._request = _inline("rest", self._described.get("requestBody", {}))
        self.answer = cache(self._answer)

    def check_request(self, query, body):
        for name, value in query.items():
            if name not in self._query:
                raise Mismatch(f"{self._name} has no parameter {name}")
            is_number = self._query[name].get("type") == "integer"
            Schema(self._query[name]).check(int(value) if is_number else value)
        if body is not None and not self._request:
            raise Mismatch(f"{self._name} takes no body")
        if body is not None or self._request.get("required"):
            Schema(self._request["content"]["application/json"]["schema"]).check(body)

    def _answer(self, status):
        described = self._described["responses"].get(str(status))
        # Any request can be refused, which the description does not repeat for each.
        if described is None and status in (401, 403, 404):
            return Schema(_inline("rest", {"$ref": "#/components/schemas/basic-error"}))
        if described is None:
            raise Mismatch(f"{self._name} never answers {status}")
        content = _inline("rest", described).get("content", {})
        return Schema(content.get("application/json", {}).get("schema", {}))


def operation(method, path):
    # GitHub redirects to these addresses, which its description leaves out.
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", path)
    parts = path.split("/")
    fitting = [
        template
        for template, methods in _document("rest")["paths"].items()
        if method.lower() in methods
        and template.count("/") == path.count("/")
        and all(a == b or a[:1] == "{" for a, b in zip(template.split("/"), parts, strict=True))
    ]
    if not fitting:
        raise Mismatch(f"GitHub has no {method} {path}")
    return _operation(min(fitting, key=lambda template: template.count("{")), method.lower())


_operation = cache(Operation)


@cache
def webhook(event, action):
    described = _document("webhooks")["webhooks"][f"{event}-{action}".replace("_", "-")]["post"]
    body = described["requestBody"]["content"]["application/json"]
    return Schema(_inline("webhooks", body["schema"]))


def check_manifest(manifest):
    """The manifest itself is not described, but the names of its events and permissions are."""
    permissions = _inline("rest", {"$ref": "#/components/schemas/app-permissions"})
    Schema(permissions | {"additionalProperties": False}).check(manifest["default_permissions"])
    hooks = _document("webhooks")["webhooks"].values()
    events = {hook["post"]["x-github"]["subcategory"].replace("-", "_") for hook in hooks}
    if unknown := set(manifest["default_events"]) - events:
        raise Mismatch(f"GitHub has no events {unknown}")


def _inline(name, part):
    """A part of a description as plain JSON Schema, with no references and no `nullable`."""
    if isinstance(part, list):
        return [_inline(name, one) for one in part]
    if not isinstance(part, dict):
        return part
    if isinstance(part.get("$ref"), str):
        _, _, group, key = part["$ref"].split("/")
        return _inline(name, _document(name)["components"][group][key])
    plain = {key: _inline(name, one) for key, one in part.items() if key != "examples"}
    return {"anyOf": [{"type": "null"}, plain]} if part.get("nullable") is True else plain


def _complete(schema, value=...):
    if value is None:
        return None
    for part in schema.get("allOf", ()):
        value = _complete(part, value)
    for option in schema.get("oneOf") or schema.get("anyOf") or ():
        candidate = _complete(option, value)
        if id(option) not in _compiled:
            _compiled[id(option)] = Schema(option)
        if _compiled[id(option)].validator.is_valid(candidate):
            return candidate
    if value is ...:
        kinds = schema.get("type", "object")
        if "null" in kinds:
            return None
        blank = _BLANKS[kinds if isinstance(kinds, str) else kinds[0]]
        value = schema.get("enum", [_FORMATS.get(schema.get("format"), blank)])[0]
    if isinstance(value, list):
        return [_complete(schema.get("items", {}), one) for one in value]
    if isinstance(value, dict):
        known = schema.get("properties", {})
        names = dict.fromkeys([*value, *schema.get("required", ())])
        return {name: _complete(known.get(name, {}), value.get(name, ...)) for name in names}
    return value
