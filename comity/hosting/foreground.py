"""`comity serve`: one BentoML service in this process, which takes its own signals."""

import asyncio
import logging
import math
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, cast

import uvicorn

from comity.artifacts import bundled_models
from comity.errors import BadInput, ComityError
from comity.hosting.children import READY
from comity.hosting.listening import bind, check_listening, is_public
from comity.http.connections import IDLE_S, Connection
from comity.serving.logs import configure_logging
from comity.serving.settings import Settings

if TYPE_CHECKING:
    from comity.hosting.assembly import Running
    from comity.hosting.bento import DirectApp, DirectService

_SERVICES = {
    None: "service:Comity",
    "tone": "runners.tone:Tone",
    "incivility": "runners.civility:Civility",
    "toxicity": "runners.toxicity:Toxicity",
    "bots": "runners.bots:Bots",
}
_BACKLOG = 4096

_log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl+C, then drain. A `ComityError` says why it cannot start."""
    check_listening(settings)
    with bind(settings.host, settings.port, "--port") as listener:
        _run(settings, listener, lambda server: _announce(settings, listener, server.running))


def serve_as_child(settings: Settings, path: str) -> None:
    """Serve a runner for the gateway that started this process."""

    def report_and_follow_parent(server: _Server) -> None:
        print(READY, flush=True)
        threading.Thread(target=_stop_at_end_of_input, args=[server], daemon=True).start()

    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path)
            _run(settings, listener, report_and_follow_parent)
    except ComityError as error:
        print(" ".join(error.message.split()), flush=True)
        sys.exit(1)


def _stop_at_end_of_input(server: "_Server") -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    server.should_exit = True


def _load(settings: Settings) -> "DirectApp":
    import bentoml

    # service.py and runners/ stand beside the bundled models, in a checkout and in a wheel.
    service = bentoml.load(_SERVICES[settings.runner], working_dir=str(bundled_models().parent))
    return cast("DirectService", service).to_asgi()


def _run(settings: Settings, listener: socket.socket, on_ready: "_OnReady") -> None:
    configure_logging(settings)
    app = _load(settings)

    async def run() -> None:
        async with app.lifespan():
            try:
                listener.listen(_BACKLOG)
            except OSError as error:  # Another service took the port while the models loaded.
                raise BadInput(f"cannot listen on port {settings.port}: {error.strerror}") from None
            await _Server(settings, app.running, on_ready).serve([listener])

    with asyncio.Runner(
        loop_factory=uvicorn.Config(app, log_config=None).get_loop_factory()
    ) as runner:
        runner.run(run())


def _announce(settings: Settings, listener: socket.socket, running: "Running") -> None:
    port = listener.getsockname()[1]
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    fields = {"url": f"{'https' if settings.tls_cert else 'http'}://{host}:{port}"}
    if running.grpc:
        fields["grpc"] = running.grpc.address
        if not settings.api_keys and is_public(listener):
            _log.warning("anyone who can reach this host can call it; COMITY_API_KEYS stops that")
    _log.info("ready", extra=fields)


class _Server(uvicorn.Server):
    """Drains HTTP and gRPC together, and counts a drained stop as success."""

    def __init__(self, settings: Settings, running: "Running", on_ready: "_OnReady") -> None:
        super().__init__(
            uvicorn.Config(
                running.app,
                interface="asgi3",
                lifespan="off",
                http=Connection,
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                backlog=_BACKLOG,
                timeout_keep_alive=IDLE_S,
                timeout_graceful_shutdown=math.ceil(settings.drain_timeout_s),
                ssl_certfile=settings.tls_cert,
                ssl_keyfile=settings.tls_key,
            )
        )
        self.running = running
        self._drain_delay_s = settings.drain_delay_s
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready(self)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler would raise the signal again before the runners have stopped.
        if self.should_exit and sig == signal.SIGINT:
            os._exit(128 + sig)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        _log.info("draining")
        self.running.start_draining()
        await asyncio.sleep(self._drain_delay_s)
        grpc = self.running.grpc
        await asyncio.gather(super().shutdown(sockets), *([grpc.stop()] if grpc else []))


_OnReady = Callable[[_Server], None]
