"""The routes that can be load-tested, and their request bodies, encoded before the clock starts."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

from comity.errors import BadInput
from comity.loadtest import samples
from comity.offline.files import read_texts
from comity.rpc import comity_pb2

MAX_TEXTS = 10_000
"""The service caches nothing, so a long test may send these again without flattering it."""
_MAX_ACCOUNTS = 200


class Route(NamedTuple):
    """`body` takes a supply of items and how many of them go in one request."""

    path: str
    method: str | None
    body: Callable[[Iterator[Any], int], dict[str, Any]]
    batches: bool = True


class Requests(NamedTuple):
    """An HTTP path or a gRPC method, and the bodies to send to it in turn."""

    path: str
    bodies: list[bytes]


def _listed(field: str) -> Callable[[Iterator[Any], int], dict[str, Any]]:
    return lambda items, batch: {field: list(islice(items, batch))}


def _perspective(texts: Iterator[str], _: int) -> dict[str, Any]:
    return {
        "comment": {"text": next(texts)},
        "languages": ["en"],
        "requestedAttributes": {"TOXICITY": {}},
    }


ROUTES = {
    "analyze": Route("/v1/analyze", "Analyze", _listed("texts")),
    "tone": Route("/v1/tone", "Tone", _listed("texts")),
    "incivility": Route("/v1/incivility", "Incivility", _listed("texts")),
    "toxicity": Route("/v1/toxicity", "Toxicity", _listed("texts")),
    "bots": Route("/v1/bots", "Bots", _listed("accounts")),
    "threads": Route("/v1/threads", "Threads", _listed("threads")),
    "moderations": Route("/v1/moderations", None, _listed("input")),
    "perspective": Route("/v1alpha1/comments:analyze", None, _perspective, batches=False),
}


def choose_routes(names: Sequence[str], batch: int, grpc: bool) -> list[str]:
    """The names in `ROUTES` that were asked for, by name or by path; `all` is all that fit."""

    def obstacle(name: str) -> str | None:
        if grpc and ROUTES[name].method is None:
            return f"the route {name} has no gRPC twin; use an http:// or https:// URL"
        if batch > 1 and not ROUTES[name].batches:
            return f"the route {name} takes one text a request; use --batch 1"
        return None

    by_path = {route.path.strip("/"): name for name, route in ROUTES.items()}
    chosen = []
    for given in (part.strip().lower() for name in names for part in name.split(",")):
        name = by_path.get(given.strip("/"), given)
        if name == "all":
            chosen += [name for name in ROUTES if not obstacle(name)]
        elif name not in ROUTES:
            raise BadInput(f"unknown route {given!r}; choose from {', '.join(ROUTES)} or all")
        elif reason := obstacle(name):
            raise BadInput(reason)
        else:
            chosen.append(name)
    return list(dict.fromkeys(chosen))


def sample_file(path: Path, column: str | None, seed: int) -> list[str]:
    """Up to `MAX_TEXTS` texts, drawn evenly from a file of any size, in random order."""
    random = Random(seed)
    kept: list[str] = []
    for seen, text in enumerate(text for text in read_texts(path, column) if text.strip()):
        # JSON can spell half a surrogate pair, which a protobuf string cannot hold.
        text = text.encode(errors="replace").decode()
        if seen < MAX_TEXTS:
            kept.append(text)
        elif (place := random.randrange(seen + 1)) < MAX_TEXTS:
            kept[place] = text
    if not kept:
        raise BadInput(f"{path} holds no text")
    random.shuffle(kept)
    return kept


def encode(name: str, texts: Sequence[str], batch: int, *, grpc: bool, seed: int = 0) -> Requests:
    """Enough requests of `batch` items to use every text."""
    route = ROUTES[name]
    items: Iterator[Any] = cycle(texts)
    total = len(texts)
    if name == "bots":
        items, total = samples.accounts(seed), _MAX_ACCOUNTS
    elif name == "threads":
        items, total = samples.threads(items), -(-total // samples.THREAD_MESSAGES)
    bodies = (route.body(items, batch) for _ in range(0, total, batch))
    if not grpc:
        return Requests(route.path, [json.dumps(body).encode() for body in bodies])
    service = comity_pb2.DESCRIPTOR.services_by_name["Comity"]
    message = GetMessageClass(service.methods_by_name[route.method].input_type)
    return Requests(
        f"/{service.full_name}/{route.method}",
        [ParseDict(body, message()).SerializeToString() for body in bodies],
    )
