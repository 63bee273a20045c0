"""Generates docs/reference.md from the code: `python -m tests.reference`."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from pydantic_settings import BaseSettings

from comity.api import limits
from comity.cli.commands import serve
from comity.cli.running import add_commands
from comity.configuration import variables
from comity.hosting.http_server import MAX_HEAD_BYTES
from comity.http.app import create_app
from comity.serving.admission import BODY_TIMEOUT_S
from comity.serving.gateway import Gateway
from comity.serving.metrics import Metrics, QueueMetrics
from comity.serving.monitoring import Monitoring
from comity.serving.settings import Settings
from comity.serving.tracing import Tracing
from tests.service.declared import OPERATIONS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"

_OPENING = """\
# Reference

Look up a setting, route, limit or metric here. `python -m tests.reference` generates this page."""
_SETTINGS = {
    "Settings": "The service",
    "ModerationSettings": "Webhooks and moderation",
    "GitHubSettings": "GitHub",
    "CompatSettings": "Perspective's routes",
}
_TAGS = {
    "v1": "These need an API key, and gRPC has the same operations.",
    "review": "These need a moderator's key.",
    "health": "These need no key.",
}
# The routes that the OpenAPI document leaves out, by the start of their path.
_OTHER_ROUTES = {
    ("/v1/moderations",): "[OpenAI's format](openai.md), with an API key",
    ("/v1alpha1/", "/batch", "/$discovery"): "[Perspective's format](perspective.md)",
    ("/webhooks/",): "[Deliveries](moderation.md), which are signed",
    ("/playground", "/review", "/docs"): "Pages and their files, which need no key",
    ("/healthz", "/schema.json"): "For BentoML's tools and clients",
}
_LIMITS = {
    "MAX_ITEMS": ("Texts, accounts, threads or messages", "too_many_items"),
    "MAX_EVENTS": ("Events", "too_many_items"),
    "MAX_JSON_VALUES": ("JSON values", "too_many_items"),
    "MAX_TEXT_BYTES": ("Bytes in one text, as UTF-8", "text_too_long"),
    "MAX_REQUEST_TEXT_BYTES": ("Bytes in all texts", "request_too_large"),
    "MAX_BODY_BYTES": ("Bytes in the body", "body_too_large"),
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def docstrings(kind):
    (declared,) = ast.parse(inspect.getsource(kind)).body
    return {
        field.target.id: below.value.value
        for field, below in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def default(value):
    if isinstance(value, bool):
        return code(str(value).lower())
    shown = f"{value:g}" if isinstance(value, int | float) else value
    return code(shown) if isinstance(shown, str) else ""


def settings():
    app = add_commands(typer.Typer(add_completion=False), serve.serve)
    flags = {
        f"COMITY_{option.name.upper()}": [*option.opts, *option.secondary_opts]
        for option in typer.main.get_command(app).params
    }
    kinds, left = {kind.__name__: kind for kind in BaseSettings.__subclasses__()}, variables()
    yield "## Settings"
    yield "Each is an environment variable, and some are also flags of `comity serve`."
    for name, heading in _SETTINGS.items():
        kind, rows = kinds[name], []
        meanings = docstrings(kind)
        for field, declared in kind.model_fields.items():
            variable = kind.model_config["env_prefix"] + field.upper()
            if left.pop(variable, None):
                names = code(variable, *flags.get(variable, ()))
                rows.append((names, default(declared.default), meanings[field]))
        yield f"### {heading}"
        yield table(("Setting", "Default", "Meaning"), rows)
    assert not left, f"these settings need a heading: {list(left)}"


def paths_of(routes):
    for route in routes:
        if inner := getattr(route, "original_router", None):
            yield from paths_of(inner.routes)
        else:
            yield route.path


def routes(api):
    document = api.openapi()
    yield "## Routes"
    for tag, introduction in _TAGS.items():
        yield introduction
        rows = (
            (code(f"{method.upper()} {path}"), own.get("description") or own["summary"] + ".")
            for path, methods in document["paths"].items()
            for method, own in methods.items()
            if tag in own["tags"]
        )
        yield table(("Route", "Purpose"), ((name, text.split("\n\n")[0]) for name, text in rows))
    others = set(paths_of(api.routes)) - set(document["paths"])
    others = sorted(path for path in others if not re.search(r"/$|\{name\}$", path))
    assert all(path.startswith(sum(_OTHER_ROUTES, ())) for path in others), others
    yield "These are not in the OpenAPI document."
    yield table(
        ("Paths", "Purpose"),
        (
            (code(*(path for path in others if path.startswith(starts))), f"{purpose}.")
            for starts, purpose in _OTHER_ROUTES.items()
        ),
    )


def request_limits():
    assert set(_LIMITS) == {name for name in vars(limits) if name.startswith("MAX_")}
    yield "## Limits"
    rows = [
        *((what, getattr(limits, name), error) for name, (what, error) in _LIMITS.items()),
        ("Bytes in the URL and headers", MAX_HEAD_BYTES, "headers_too_large"),
        ("Seconds for the body to arrive", BODY_TIMEOUT_S, "body_timed_out"),
    ]
    cells = ((what, f"{most:,}", code(error)) for what, most, error in rows)
    yield table(("In a request", "At most", "Error"), cells)


def metrics(registry):
    yield "## Metrics"
    yield (
        "Every name begins with `comity_`. Gateways that share a database all report its jobs and "
        "flags, so take their `max`."
    )
    rows = (
        (
            code(one._name.removeprefix("comity_") + ("_total" if one._type == "counter" else "")),
            code(*one._labelnames),
            one._documentation,
        )
        for one in registry._collector_to_names
        if getattr(one, "_name", "").startswith("comity_")
    )
    yield table(("Metric", "Labels", "Meaning"), rows)


def generate():
    monitoring = Monitoring(Metrics(), Tracing("reference"))
    QueueMetrics(monitoring.metrics)
    with TemporaryDirectory() as folder:
        gateway = Gateway(Settings(database=f"{folder}/unused.db"), {}, monitoring)
        api = create_app(gateway, OPERATIONS, {}, Path(folder)).api
    parts = [*settings(), *routes(api), *request_limits(), *metrics(monitoring.metrics.registry)]
    return "\n\n".join([_OPENING, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(generate(), "utf-8")
