"""The routes that can be load-tested, and their request bodies, encoded before the clock starts."""

import json
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

from comity.errors import BadInput
from comity.loadtest import samples
from comity.loadtest.scenario import Request
from comity.offline.files import read_texts
from comity.rpc import comity_pb2

MAX_TEXTS = 10_000
"""The service caches nothing, so a long test can repeat texts without skewing the figures."""
_MAX_ACCOUNTS = 200
_PERSPECTIVE_OPTIONS = {"languages": ["en"], "requestedAttributes": {"TOXICITY": {}}}


class Route(NamedTuple):
    """A route with no `items_field` takes one text a request."""

    path: str
    grpc_method: str | None
    items_field: str | None
    response_field: str = "results"


ROUTES = {
    "analyze": Route("/v1/analyze", "Analyze", "texts"),
    "tone": Route("/v1/tone", "Tone", "texts"),
    "incivility": Route("/v1/incivility", "Incivility", "texts"),
    "toxicity": Route("/v1/toxicity", "Toxicity", "texts"),
    "bots": Route("/v1/bots", "Bots", "accounts"),
    "threads": Route("/v1/threads", "Threads", "threads"),
    "moderations": Route("/v1/moderations", None, "input"),
    "perspective": Route("/v1alpha1/comments:analyze", None, None, "attributeScores"),
}


def choose_routes(names: Sequence[str], batch: int, grpc: bool) -> list[str]:
    """The names in `ROUTES` that were asked for, by name or by path; `all` is all that fit."""

    def why_unusable(name: str) -> str | None:
        if grpc and ROUTES[name].grpc_method is None:
            return f"the route {name} is not served over gRPC; use an http:// or https:// URL"
        if batch > 1 and ROUTES[name].items_field is None:
            return f"the route {name} takes one text a request; use --batch 1"
        return None

    by_path = {route.path.strip("/"): name for name, route in ROUTES.items()}
    chosen = []
    for given in (part.strip().lower() for name in names for part in name.split(",")):
        name = by_path.get(given.strip("/"), given)
        if name == "all":
            chosen += [name for name in ROUTES if not why_unusable(name)]
        elif name not in ROUTES:
            raise BadInput(f"unknown route {given!r}; choose from {', '.join(ROUTES)} or all")
        elif reason := why_unusable(name):
            raise BadInput(reason)
        else:
            chosen.append(name)
    return list(dict.fromkeys(chosen))


def sample_file(path: Path, column: str | None, seed: int) -> list[str]:
    """Up to `MAX_TEXTS` texts, drawn evenly from a file of any size, in random order."""
    random = Random(seed)
    kept: list[str] = []
    for seen, text in enumerate(text for text in read_texts(path, column) if text.strip()):
        if seen < MAX_TEXTS:
            kept.append(text)
        elif (place := random.randrange(seen + 1)) < MAX_TEXTS:
            kept[place] = text
    if not kept:
        raise BadInput(f"{path} holds no text")
    random.shuffle(kept)
    return kept


def encode(name: str, texts: Sequence[str], batch: int, grpc: bool, seed: int) -> list[Request]:
    """Enough requests of `batch` items to use every text."""
    route = ROUTES[name]
    items: Iterator[Any] = cycle(texts)
    total = len(texts)
    if name == "bots":
        items, total = samples.accounts(seed), _MAX_ACCOUNTS
    elif name == "threads":
        items, total = samples.threads(items), -(-total // samples.THREAD_MESSAGES)
    bodies = (
        {route.items_field: list(islice(items, batch))}
        if route.items_field
        else {"comment": {"text": next(items)}, **_PERSPECTIVE_OPTIONS}
        for _ in range(0, total, batch)
    )
    if not grpc:
        return [Request(route.path, json.dumps(b).encode(), route.response_field) for b in bodies]
    service = comity_pb2.DESCRIPTOR.services_by_name["Comity"]
    message = GetMessageClass(service.methods_by_name[route.grpc_method].input_type)
    path = f"/{service.full_name}/{route.grpc_method}"
    return [Request(path, ParseDict(body, message()).SerializeToString()) for body in bodies]
