"""Starting and stopping the parts of a gateway or of a runner, in the right order."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from starlette.types import ASGIApp

from comity.hosting.children import child_runners
from comity.http.app import create_app
from comity.http.exchange import Traffic
from comity.http.runner_app import RunnerApp
from comity.rpc.server import GrpcServer
from comity.serving.gateway import Gateway
from comity.serving.local import local_runners
from comity.serving.metrics import Metrics, RequestMetrics
from comity.serving.remote import RemoteRunner
from comity.serving.runner import Runner
from comity.serving.settings import RUNNERS, Settings
from comity.serving.tracing import Tracing

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    """A started gateway or runner, which needs only an HTTP server for `app`."""

    app: ASGIApp
    traffic: Traffic
    grpc: GrpcServer | None = None

    def start_draining(self) -> None:
        """Go on answering, but fail readiness checks and ask callers to connect elsewhere."""
        self.traffic.draining = True
        if self.grpc:
            self.grpc.start_draining()


def open_service(runner: str | None, settings: Settings) -> AbstractAsyncContextManager[Running]:
    """The runner of that name, or else the gateway."""
    return _open_runner(runner, settings) if runner else _open_gateway(settings)


@asynccontextmanager
async def _open_gateway(settings: Settings) -> AsyncIterator[Running]:
    """The gateway, with every runner that has no URL. Runners stop last, after the draining."""
    async with AsyncExitStack() as stack:
        metrics, tracing = Metrics(), Tracing("comity-gateway")
        stack.callback(tracing.close)
        requests = RequestMetrics(metrics)

        addresses: dict[str, str] = {
            name: url for name in RUNNERS if (url := settings.runner_url(name))
        }
        own = [name for name in RUNNERS if name not in addresses]
        runners: dict[str, Runner] = {}
        if settings.processes:
            addresses |= await stack.enter_async_context(child_runners(own))
        else:
            runners |= await stack.enter_async_context(local_runners(own, settings, metrics))
        for name, address in addresses.items():
            remote = RemoteRunner(name, address, tracing, requests.hop_retries)
            runners[name] = await stack.enter_async_context(remote)

        runners = {name: runners[name] for name in RUNNERS}
        gateway = Gateway(settings, runners, metrics, requests, tracing)
        app = create_app(gateway)
        await stack.enter_async_context(app.lifespan())
        grpc = GrpcServer(gateway)
        await grpc.start()
        stack.push_async_callback(grpc.stop)
        for name in [] if settings.processes else own:
            _announce(runners[name])
        yield Running(app, app.traffic, grpc)


@asynccontextmanager
async def _open_runner(name: str, settings: Settings) -> AsyncIterator[Running]:
    """One runner, for a gateway in another process."""
    async with AsyncExitStack() as stack:
        metrics, tracing = Metrics(), Tracing(f"comity-{name}")
        stack.callback(tracing.close)
        runners = await stack.enter_async_context(local_runners([name], settings, metrics))
        app = RunnerApp(runners[name], metrics, tracing)
        _announce(runners[name])
        if settings.api_keys:
            _log.warning("a runner checks no API key; let only the gateway reach it")
        yield Running(app, app.traffic)


def _announce(runner: Runner) -> None:
    _log.info("using %s on %s", runner.info["version"], runner.info["device"])
