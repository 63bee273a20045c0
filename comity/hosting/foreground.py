"""`comity serve`: one BentoML service in this process, without BentoML's supervisor.

That restarts a dead runner only after up to 10 s, and in a container never.
"""

import asyncio
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

import uvicorn

from comity.errors import BadInput, ComityError
from comity.hosting.children import READY
from comity.hosting.http_server import IDLE_S, DrainingServer
from comity.hosting.listening import bind
from comity.serving.logs import configure_logging
from comity.serving.settings import Settings

_BACKLOG = 4096
_TRIAL_SETTINGS = {"host": "127.0.0.1", "grpc_port": 0, "processes": False, "log_level": "error"}


def serve(service: Any, settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl+C, then drain. A `ComityError` says why it cannot start."""
    with bind(settings.host, settings.port, "--port") as listener:
        _run(service, settings, listener, lambda _: None)


def start_and_stop(service: Any, settings: Settings) -> None:
    """Raise the `ComityError` that would keep the service from starting, if there is one."""
    settings = settings.model_copy(update=_TRIAL_SETTINGS)
    configure_logging(settings)

    async def run() -> None:
        async with AsyncExitStack() as stack:
            await service().open(settings, stack)

    asyncio.run(run())


def serve_as_child(service: Any, settings: Settings, path: str) -> None:
    """Serve a runner for the gateway that started this process."""
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path)
            _run(service, settings, listener, _report_and_follow_parent)
    except ComityError as error:
        print(" ".join(error.message.split()), flush=True)
        sys.exit(1)


def _report_and_follow_parent(server: DrainingServer) -> None:
    def stop_at_end_of_input() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        server.should_exit = True

    print(READY, flush=True)
    threading.Thread(target=stop_at_end_of_input, daemon=True).start()


def _run(
    service: Any,
    settings: Settings,
    listener: socket.socket,
    on_ready: Callable[[DrainingServer], None],
) -> None:
    app = service.to_asgi()
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        backlog=_BACKLOG,
        timeout_keep_alive=IDLE_S,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    server: DrainingServer = DrainingServer(config, lambda: on_ready(server))

    async def run() -> None:
        async with app.lifespan():
            try:
                listener.listen(_BACKLOG)
            except OSError as error:  # Another service took the port while the models loaded.
                raise BadInput(f"cannot listen on port {settings.port}: {error.strerror}") from None
            await server.serve([listener])

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(run())
