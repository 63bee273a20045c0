"""One request over HTTP or gRPC, from a greenlet. Import this only after Locust."""

import ssl
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import gevent
import grpc
from grpc.experimental.gevent import init_gevent
from locust.contrib.fasthttp import FastHttpSession, LocustBadStatusCode
from locust.event import EventHook

from comity.loadtest.scenario import CONNECTION_FAILED, MAX_IN_FLIGHT, OK, TIMEOUT, Target

# Several connections, so that the calls reach several workers behind one address.
_CHANNELS = 4


class Answer(NamedTuple):
    """How a request ended, with the response's body or the reason that there is none."""

    outcome: str
    content: bytes


class HttpSender:
    """Keeps connections alive, and opens another when none is idle."""

    def __init__(self, target: Target) -> None:
        self._timeout_s = target.timeout_s
        self._headers = {"Content-Type": "application/json"}
        if target.api_key:
            self._headers["Authorization"] = f"Bearer {target.api_key}"
        self._session = FastHttpSession(
            target.url.rstrip("/"),
            # The swarm reports each request itself, timed from when it was due.
            EventHook(),
            user=None,
            insecure=False,
            ssl_context_factory=lambda **_: ssl.create_default_context(cafile=target.ca_file),
            concurrency=MAX_IN_FLIGHT,
            connection_timeout=target.timeout_s,
            network_timeout=target.timeout_s,
            max_retries=0,
        )
        # A redirect would take the load, and the key, to a host that nobody chose.
        self._session.client.redirect_response_codes = frozenset()  # type: ignore[misc]

    def send(self, path: str, body: bytes) -> Answer:
        payload: Any = body
        with gevent.Timeout(self._timeout_s, False):
            response = self._session.post(
                path, data=payload, headers=self._headers, catch_response=True
            )
            error = response.request_meta["exception"]
            if error is None or isinstance(error, LocustBadStatusCode):
                status = response.status_code
                return Answer(OK if status == 200 else str(status), response.content)
            # The client wraps a time-out that comes before the headers.
            if not isinstance(getattr(error, "original", error), gevent.Timeout | TimeoutError):
                return Answer(CONNECTION_FAILED, str(error).encode())
        return Answer(TIMEOUT, b"")


class GrpcSender:
    """Sends messages that are already serialized, and leaves the answers unparsed."""

    def __init__(self, target: Target) -> None:
        init_gevent()
        self._timeout_s = target.timeout_s
        self._metadata = [("authorization", f"Bearer {target.api_key}")] if target.api_key else []
        self._channels = cycle([_open_channel(target) for _ in range(_CHANNELS)])

    def send(self, path: str, body: bytes) -> Answer:
        method = next(self._channels).unary_unary(path)
        try:
            # A blocking call would hold one of gevent's ten threads, and so cap the concurrency.
            call = method.future(body, timeout=self._timeout_s, metadata=self._metadata)
            return Answer(OK, call.result())
        except grpc.RpcError as error:
            return Answer(error.code().name, (error.details() or "").encode())


def _open_channel(target: Target) -> grpc.Channel:
    address = urlsplit(target.url).netloc
    options = [
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.enable_retries", 0),
        ("grpc.enable_http_proxy", 0),
        ("grpc.max_receive_message_length", -1),
    ]
    if not target.is_tls:
        return grpc.insecure_channel(address, options)
    authorities = Path(target.ca_file).read_bytes() if target.ca_file else None
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(authorities), options)
