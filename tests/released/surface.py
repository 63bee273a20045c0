"""Comity's public surface as a list of facts, one a line.

`python -m tests.released.surface` adds today's facts to surface.txt. Run it when releasing.
"""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import httpx
import typer
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel
from pydantic_settings import BaseSettings
from typing_extensions import is_typeddict

import comity
from comity.rpc import comity_pb2
from tests.servers import PATIENCE_S, running_service

RECORD = Path(__file__).with_name("surface.txt")

_UNLISTED_ROUTES = ["GET /", "GET /docs", "GET /healthz", "GET /playground"]
_UNLISTED_ROUTES += ["HEAD /healthz", "HEAD /livez", "HEAD /readyz"]
_UNLISTED_ROUTES += ["POST /v1/moderations", "POST /webhooks/github", "POST /webhooks/gitlab"]
_UNLISTED_ROUTES += ["POST /v1alpha1/comments:analyze", "POST /v1alpha1/comments:suggestscore"]
_UNLISTED_ROUTES += ["GET /$discovery/rest", "POST /batch"]
_CLIENT_METHODS = ("analyze", "tone", "incivility", "toxicity", "bots", "threads", "models")
_ERRORS = ["ComityError", "BadInput", "TooLarge", "Unauthenticated", "Overloaded", "Unavailable"]
_ERRORS += ["DeadlineExceeded", "BadArtifact", "InferenceFailed"]
_DOCUMENTED_NAMES = [
    *("comity:Analyzer", "comity:Analyzer.analyze"),
    *("comity:Client", "comity:Client.__enter__"),
    *("comity:AsyncClient", "comity:AsyncClient.__aenter__"),
    *(f"comity:{kind}.{name}" for kind in ("Client", "AsyncClient") for name in _CLIENT_METHODS),
    *(f"comity.errors:{name}" for name in _ERRORS),
    "comity.api.accounts:Account",
    "comity.api.accounts:BotsResponse",
    "comity.bots.classifier:BotClassifier",
    "comity.bots.classifier:BotClassifier.classify_offline",
    "comity.api.texts:Analysis",
    "comity.rpc.comity_pb2_grpc:ComityStub",
    "comity.threads:ThreadsResponse",
]
_SERVICES = ["service:Comity", "runners.tone:Tone", "runners.civility:Civility"]
_SERVICES += ["runners.toxicity:Toxicity", "runners.bots:Bots"]


def http(service):
    document = httpx.get(f"{service.url}/docs.json", timeout=PATIENCE_S).json()
    schemas = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            for parameter in operation.get("parameters", ()):
                yield f"{route} ?{parameter['name']}"
            parts = {"request": operation.get("requestBody"), "200": operation["responses"]["200"]}
            for name, part in parts.items():
                if body := (part or {}).get("content", {}).get("application/json"):
                    yield from _fields(f"{route} {name} ", body.get("schema", {}), schemas)
    for route in _UNLISTED_ROUTES:
        method, path = route.split()
        answer = httpx.request(method, service.url + path, timeout=PATIENCE_S)
        if answer.status_code != 405 and "the routes are in" not in answer.text:
            yield route


def _fields(where, schema, schemas):
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    for choice in schema.get("anyOf", ()):
        yield from _fields(where, choice, schemas)
    kinds = schema.get("type", [])
    for kind in [kinds] if isinstance(kinds, str) else kinds:
        if kind not in ("object", "array"):
            yield f"{where}: {kind}"
    for value in schema.get("enum", ()):
        yield f"{where} = {value}"
    for name, inner in schema.get("properties", {}).items():
        yield from _fields(f"{where}.{name}", inner, schemas)
    for key, mark in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(schema.get(key), dict):
            yield from _fields(where + mark, schema[key], schemas)


def metrics(service):
    httpx.post(f"{service.url}/v1/analyze", json={"texts": ["Thanks."]}, timeout=PATIENCE_S)
    page = httpx.get(f"{service.url}/metrics", timeout=PATIENCE_S).text
    for family in text_string_to_metric_families(page):
        if family.name.startswith("comity_"):
            yield f"{family.name} {family.type}"
            for sample in family.samples:
                yield from (f"{family.name} label {label}" for label in sample.labels)


def grpc(_):
    for service in comity_pb2.DESCRIPTOR.services_by_name.values():
        for method in service.methods:
            yield f"{method.full_name}({method.input_type.name}) {method.output_type.name}"
    for message in comity_pb2.DESCRIPTOR.message_types_by_name.values():
        for field in message.fields:
            kind = field.message_type.name if field.message_type else f"type {field.type}"
            rule = "repeated" if field.is_repeated else "optional" if field.has_presence else "one"
            yield f"{field.full_name} = {field.number}: {rule} {kind}"


def commands(_):
    for program, package in (("comity", "comity.cli"), ("comity-train", "comity_training.cli")):
        yield from _flags(program, typer.main.get_command(import_module(package).app))


def _flags(name, command):
    yield name
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"{name} argument {number}" for number in range(1, len(arguments) + 1))
    for option in command.params:
        if option not in arguments and not option.hidden and "completion" not in option.name:
            yield from (f"{name} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from _flags(f"{name} {inner_name}", inner)


def settings(_):
    root = Path(comity.__file__).parents[1]
    for path in [*root.glob("comity/**/*.py"), *root.glob("training/**/*.py")]:
        source = path.read_text()
        yield from re.findall(r'"(COMITY_\w+[A-Z])"', source)
        if re.search(r"^class \w*Settings\(", source, re.MULTILINE):
            module = import_module(".".join(path.relative_to(root).with_suffix("").parts))
            for kind in vars(module).values():
                if inspect.isclass(kind) and BaseSettings in kind.__mro__:
                    prefix = kind.model_config["env_prefix"]
                    yield from (prefix + name.upper() for name in kind.model_fields)


def python(_):
    for name in _DOCUMENTED_NAMES:
        found = pkgutil.resolve_name(name)
        yield name
        if is_typeddict(found):
            yield from (f"{name}[{key}]" for key in found.__annotations__)
        elif inspect.isclass(found) and issubclass(found, BaseModel):
            yield from (f"{name}.{field}" for field in found.model_fields)
        elif inspect.isclass(found) and issubclass(found, Exception):
            yield f"{name} has the code {found.code}"
        else:
            for place, parameter in enumerate(inspect.signature(found).parameters.values()):
                yield f"{name}({parameter.name})"
                if parameter.kind is not parameter.KEYWORD_ONLY:
                    yield f"{name}({parameter.name}) is argument {place}"
                if parameter.default is not parameter.empty:
                    yield f"{name}({parameter.name}) is optional"
    for name in _SERVICES:
        yield f"{name} is the service {pkgutil.resolve_name(name).name}"


PARTS = (http, metrics, grpc, commands, settings, python)


def facts(part, service):
    return {f"{part.__name__}: {fact}" for fact in part(service)}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    with running_service() as running:
        everything = recorded().union(*(facts(part, running) for part in PARTS))
    RECORD.write_text("".join(f"{fact}\n" for fact in sorted(everything)))
