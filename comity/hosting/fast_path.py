"""The ASGI application that both `comity serve` and `bentoml serve` run."""

import asyncio
import logging
import socket
import time
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bentoml
from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send

from comity.hosting.listening import address_of, is_public
from comity.http.app import GatewayApp
from comity.http.runner_app import RunnerApp
from comity.rpc.server import GrpcServer
from comity.serving.settings import Settings

# A gateway probes its runners every second, so after this much silence it has stopped.
_GATEWAY_SILENCE_S = 3

OFF_LOOPBACK = "other hosts can reach it"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoints:
    """A started gateway or runner, which needs only an HTTP server for `app`."""

    settings: Settings
    app: GatewayApp | RunnerApp
    grpc: GrpcServer | None = None
    grpc_address: str = ""


class FastPathApp:
    """Leaves the life cycle to BentoML's application, and hands requests straight to Comity's.

    BentoML's middleware would cost more than scoring a short comment, and its routes would
    unpickle the requests to a dependency. `is_main` is false for such a dependency.
    """

    def __init__(self, bentoml_app: Starlette, is_main: bool) -> None:
        self._bentoml_app = bentoml_app
        self._is_main = is_main
        self.listener: socket.socket | None = None

    @cached_property
    def _endpoints(self) -> Endpoints:
        endpoints: Endpoints = bentoml.get_current_service().endpoints
        # `bentoml serve --host` changes no setting, so only the socket tells who can connect.
        if self.listener and is_public(self.listener) and not endpoints.settings.no_auth:
            keys = endpoints.app.keys
            keys.closed_because = None if keys.names else OFF_LOOPBACK
        return endpoints

    def lifespan(self) -> AbstractAsyncContextManager[Any]:
        """Start and stop the service, for a server that wants to see why it cannot start."""
        return self._bentoml_app.router.lifespan_context(self._bentoml_app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._bentoml_app if scope["type"] == "lifespan" else self._endpoints.app
        await app(scope, receive, send)

    def announce(self, listener: socket.socket) -> None:
        """Log the addresses that callers can use."""
        if not self._is_main or listener.family not in (socket.AF_INET, socket.AF_INET6):
            return
        settings, grpc = self._endpoints.settings, self._endpoints.grpc
        fields = {"url": f"{'https' if settings.tls_cert else 'http'}://{address_of(listener)}"}
        if grpc:
            fields["grpc"] = self._endpoints.grpc_address
        keys, variable = self._endpoints.app.keys, "API_KEYS" if grpc else "RUNNER_KEY"
        if keys.closed_because:
            advice = "scoring is closed, because %s; set COMITY_%s, or open it with --no-auth"
            _log.warning(advice, keys.closed_because, variable)
        elif settings.no_auth and not keys.names:
            _log.warning("--no-auth: anyone who can reach this service can score with it")
        fields["scoring"] = "keys" if keys.names else "closed" if keys.closed_because else "open"
        _log.info("ready", extra=fields)

    async def start_draining(self) -> None:
        """Go on answering, but fail readiness checks. It returns when the ports may close."""
        settings, app, grpc = self._endpoints.settings, self._endpoints.app, self._endpoints.grpc
        if isinstance(app, RunnerApp) and not self._is_main:
            # BentoML stops all its processes at once, but a draining gateway needs its runners.
            latest = time.monotonic() + settings.drain_delay_s + settings.drain_timeout_s
            while time.monotonic() < min(app.last_request_at + _GATEWAY_SILENCE_S, latest):
                await asyncio.sleep(0.1)
            app.traffic.draining = True
            return
        _log.info("draining")
        app.traffic.draining = True
        if grpc:
            grpc.start_draining()
        await asyncio.sleep(settings.drain_delay_s)

    async def stop_grpc(self) -> None:
        """Close the gRPC port, and wait for its calls."""
        if self._endpoints.grpc:
            await self._endpoints.grpc.stop()
