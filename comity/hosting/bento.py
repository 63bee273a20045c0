"""What Comity's BentoML services have in common."""

import gc
import os
import sys
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any

import bentoml
import uvicorn.config
from bentoml._internal.utils.analytics.usage_stats import do_not_track
from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send

from comity.hosting.assembly import Running, open_service
from comity.hosting.listening import allow_many_connections
from comity.hosting.rehearsal import rehearse
from comity.http.connections import Connection
from comity.serving.logs import configure_logging
from comity.serving.settings import load_settings

# BentoML's commands have already read the variable when they import a service.
do_not_track.cache_clear()
# gRPC's core writes to standard error in a format of its own, once for every failed handshake.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

# Python's 5 ms would be the wait for the interpreter after every batch, when the loop is busy.
_SWITCH_INTERVAL_S = 0.001


class Hosted:
    """The life cycle of a service: the runner that `runner` names, or else the gateway."""

    runner: str | None = None
    running: Running

    @bentoml.on_startup
    async def start(self) -> None:
        """Load and warm up everything before the first request."""
        settings = load_settings()
        configure_logging(settings)
        self._stack = AsyncExitStack()
        self.running = await self._stack.enter_async_context(open_service(self.runner, settings))
        allow_many_connections()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        # Otherwise each full collection walks all the imported modules while requests wait.
        gc.collect()
        gc.freeze()

    @bentoml.on_shutdown
    async def stop(self) -> None:
        """Finish the calls in progress, then stop the runners."""
        await self._stack.aclose()

    @classmethod
    def check(cls) -> None:
        """Run once by `bentoml serve`, before it starts the worker."""
        rehearse(cls.runner)

    # As a decorator it would make the method static.
    bentoml.on_deployment(check.__func__)  # type: ignore[attr-defined]


class DirectApp:
    """Leaves the life cycle to BentoML's application, and hands requests straight to Comity's.

    BentoML's middleware would cost more than scoring a short comment, and put query strings,
    which can hold keys, into logs and traces.
    """

    def __init__(self, bentoml_app: Starlette) -> None:
        self._bentoml_app = bentoml_app

    @property
    def running(self) -> Running:
        """The started service."""
        hosted: Hosted = bentoml.get_current_service()
        return hosted.running

    def lifespan(self) -> AbstractAsyncContextManager[Any]:
        """Start and stop the service, for a server that wants to see why it cannot start."""
        return self._bentoml_app.router.lifespan_context(self._bentoml_app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._bentoml_app if scope["type"] == "lifespan" else self.running.app
        await app(scope, receive, send)


class DirectService(bentoml.Service):
    """A BentoML service that is served by a `DirectApp`."""

    def to_asgi(self, is_main: bool = True) -> DirectApp:
        """The application for BentoML's worker, or for `comity serve`."""
        # The worker has no option for the protocol, and takes uvicorn's "auto".
        uvicorn.config.HTTP_PROTOCOLS["auto"] = f"{Connection.__module__}:{Connection.__name__}"
        return DirectApp(super().to_asgi(is_main))


def service_options() -> dict[str, Any]:
    """Arguments for `bentoml.service`, through which `bentoml serve` follows Comity's settings."""
    settings = load_settings()
    options: dict[str, Any] = {
        "service_class": DirectService,
        # One process uses every core, and a second could not have the gRPC port.
        "workers": 1,
        "metrics": {"enabled": False},
        "logging": {"access": {"enabled": False}},
        "http": {"host": settings.host},
    }
    if settings.port:  # BentoML cannot pick a free one.
        options["http"]["port"] = settings.port
    if settings.tls_cert:
        files = {"certfile": str(settings.tls_cert), "keyfile": str(settings.tls_key)}
        options["ssl"] = {"enabled": True, **files}
    return options
