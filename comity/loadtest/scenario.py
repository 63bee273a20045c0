"""What a load test sends, where to, and what it records of each request."""

import ssl
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from comity.errors import BadInput

OK = "ok"
TIMEOUT = "timeout"
CONNECTION_FAILED = "connection_failed"
INVALID = "invalid_response"
"""Status 200 with a body that is not the route's JSON, such as a proxy's login page."""
NOT_SENT = "not_sent"
"""The generator already had `MAX_IN_FLIGHT` requests waiting."""
MAX_IN_FLIGHT = 10_000


@dataclass(frozen=True)
class Target:
    """A running service. The URL's scheme is http, https, grpc or grpcs."""

    url: str
    api_key: str | None = None
    ca_file: str | None = None
    timeout_s: float = 30.0

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https", "grpc", "grpcs") and bool(parts.hostname)
            usable = usable and parts.port != 0 and bool(parts.netloc.encode("idna"))
        except ValueError:
            usable = False
        if not usable:
            raise BadInput(
                "--url must look like http://HOST:3000 or grpc://HOST:50051 "
                "(https:// or grpcs:// for TLS)"
            )
        if parts.username is not None or parts.query or parts.fragment:
            raise BadInput("--url must hold no credentials or query; give a key with --api-key")
        if "/v1/" in f"{parts.path}/" or (self.is_grpc and parts.path.strip("/")):
            raise BadInput("--url is the service's address alone; choose a route with --route")
        if self.ca_file and not self.is_tls:
            raise BadInput("--ca-file needs an https:// or grpcs:// URL")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise BadInput("the API key must be one line of ASCII characters")
        try:
            if self.ca_file:
                ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise BadInput(f"cannot read {self.ca_file} as PEM certificates: {error}") from error

    @property
    def is_grpc(self) -> bool:
        return urlsplit(self.url).scheme.startswith("grpc")

    @property
    def is_tls(self) -> bool:
        return urlsplit(self.url).scheme.endswith("s")


@dataclass(frozen=True)
class Stage:
    """One route under one load: `concurrency` callers, or `rate` requests a second."""

    route: str
    batch: int
    duration_s: float
    warm_up_s: float = 0.0
    concurrency: int | None = None
    rate: float | None = None

    @property
    def load(self) -> str:
        if self.rate is not None:
            return f"{self.rate:g}/s"
        return f"{self.concurrency} caller{'' if self.concurrency == 1 else 's'}"


class Request(NamedTuple):
    """An encoded body for an HTTP path or a gRPC method."""

    path: str
    body: bytes
    response_field: str = "results"
    """The field of the JSON that makes an HTTP response a success."""
    header_lines: str = ""
    """Further HTTP headers, each ending in CRLF."""


class Sample(NamedTuple):
    """One request's timing. It was due `due_s` after the warm-up ended, and left `lag_s` later."""

    due_s: float
    lag_s: float
    latency_s: float
    """From when it was due, so that a stalled generator cannot hide a stalled service."""
    outcome: str
    """`OK`, an HTTP status, the name of a gRPC status, or one of this module's failures."""
