"""The base classes of service.py and runners/: starting and stopping their parts in order."""

import gc
import logging
import os
import sys
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack
from secrets import token_hex

import bentoml

from comity.hosting import bentoml_internals, preflight
from comity.hosting.children import child_runners
from comity.hosting.fast_path import OFF_LOOPBACK, Endpoints
from comity.hosting.listening import address_of, bind, is_public, tls_context
from comity.http.app import create_app
from comity.http.runner_app import RunnerApp
from comity.rpc.server import GrpcServer
from comity.serving.batching import BatchingRunner
from comity.serving.context import RunnerContext
from comity.serving.gateway import Gateway, Runner
from comity.serving.keys import KeyRing
from comity.serving.logs import configure_logging
from comity.serving.metrics import Metrics
from comity.serving.monitoring import Monitoring
from comity.serving.operations import Operation
from comity.serving.remote import RemoteRunner
from comity.serving.runner import LocalRunner
from comity.serving.settings import RUNNERS, Settings, load_settings
from comity.serving.tracing import Tracing

# gRPC's core would write to standard error in a format of its own.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

# With Python's 5 ms, a worker would wait that long for the GIL after every batch.
_SWITCH_INTERVAL_S = 0.001
# Full collections are ten times rarer than usual, since each walks all of a flood's connections.
_GC_THRESHOLDS = (700, 10, 100)

_log = logging.getLogger(__name__)


class _Service(ABC):
    runner: str | None = None
    endpoints: Endpoints

    @abstractmethod
    async def open(self, settings: Settings, stack: AsyncExitStack) -> Endpoints:
        """Load and warm up everything. Closing `stack` stops it again."""

    @bentoml.on_startup
    async def start(self) -> None:
        """Run before the first request."""
        settings = load_settings()
        configure_logging(settings)
        async with AsyncExitStack() as stack:
            self.endpoints = await self.open(settings, stack)
            self._stack = stack.pop_all()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        # Otherwise each full collection walks all the imported modules while requests wait.
        gc.collect()
        gc.freeze()
        gc.set_threshold(*_GC_THRESHOLDS)

    @bentoml.on_shutdown
    async def stop(self) -> None:
        """Finish the calls in progress, then stop the runners."""
        await self._stack.aclose()

    @classmethod
    def check(cls) -> None:
        """Run by `bentoml serve`, before it starts the worker."""
        preflight.try_starting(cls.runner)
        if cls.runner is None and not load_settings().runner_key:
            os.environ["COMITY_RUNNER_KEY"] = token_hex()  # BentoML's workers inherit it.

    # As a decorator it would make the method static.
    bentoml.on_deployment(check.__func__)  # type: ignore[attr-defined]


class RunnerService(_Service):
    """A model behind a queue. A subclass names it, builds it, and declares one API, `score`."""

    runner: str
    queue: BatchingRunner

    @abstractmethod
    async def load(self, context: RunnerContext) -> BatchingRunner:
        """Verify, load and warm up the model."""

    async def open_api(self, context: RunnerContext) -> Operation:
        """Start the runner, in its own process or in the gateway's."""
        self.queue = await self.load(context)
        (score,) = bentoml_internals.operations(self)
        return score

    async def open(self, settings: Settings, stack: AsyncExitStack) -> Endpoints:
        """Start it for a gateway in another process."""
        metrics, tracing = Metrics(), Tracing(f"comity-{self.runner}")
        stack.callback(tracing.close)
        context = await stack.enter_async_context(RunnerContext(settings, metrics))
        score, info = await self.open_api(context), self.queue.info
        metrics.runner_up.labels(self.runner).set(1)
        _log.info("using %s on %s", info["version"], info["device"])
        schema = bentoml_internals.schema(self)
        keys = KeyRing(() if settings.no_auth else settings.runner_key)
        return Endpoints(settings, RunnerApp(score, info, schema, metrics, tracing, keys))


class GatewayService(_Service):
    """A subclass `depends` on the runners, and declares the APIs that HTTP and gRPC serve."""

    gateway: Gateway

    async def open(self, settings: Settings, stack: AsyncExitStack) -> Endpoints:
        """The runners start first, so they stop last, after the draining."""
        monitoring = Monitoring(Metrics(), Tracing("comity-gateway"))
        stack.callback(monitoring.tracing.close)
        runners = await self._open_runners(settings, monitoring, stack)
        self.gateway = Gateway(settings, runners, monitoring)
        listener = stack.enter_context(bind(settings.host, settings.grpc_port, "--grpc-port"))
        if is_public(listener):
            self.gateway.close_to_strangers(OFF_LOOPBACK)
        operations, schema = bentoml_internals.operations(self), bentoml_internals.schema(self)
        app = create_app(self.gateway, operations, schema, bentoml_internals.SWAGGER_UI)
        await stack.enter_async_context(app.lifespan())
        grpc = GrpcServer(self.gateway, operations)
        grpc_address = address_of(listener)
        await grpc.start(listener, tls_context(settings))
        stack.push_async_callback(grpc.stop)
        for runner in runners.values():
            if isinstance(runner, LocalRunner):
                _log.info("using %s on %s", runner.info["version"], runner.info["device"])
        return Endpoints(settings, app, grpc, grpc_address)

    async def _open_runners(
        self, settings: Settings, monitoring: Monitoring, stack: AsyncExitStack
    ) -> dict[str, Runner]:
        """Each is at its `COMITY_*_URL`, or where BentoML started it, or else started here."""
        urls: dict[str, str] = {}
        attributes: dict[str, str] = {}
        declared = bentoml_internals.dependencies(self)
        name: str
        for name in RUNNERS:
            attribute, service = declared[name]
            if url := settings.runner_url(name) or bentoml_internals.lasting_url(service, stack):
                urls[name] = url
            else:
                attributes[name] = attribute

        runners: dict[str, Runner] = {}
        key = settings.runner_key[0].get_secret_value() if settings.runner_key else token_hex()
        if attributes and settings.processes:
            urls |= await stack.enter_async_context(child_runners(list(attributes), key))
        elif attributes:
            context = await stack.enter_async_context(RunnerContext(settings, monitoring.metrics))
            for name, attribute in attributes.items():
                # Without an address, `depends` gives an instance whose hooks have not run.
                instance: RunnerService = getattr(self, attribute)
                score = await instance.open_api(context)
                runners[name] = LocalRunner(instance.queue.info, score.function)
        for name, url in urls.items():
            remote = RemoteRunner(name, url, key, monitoring)
            runners[name] = await stack.enter_async_context(remote)
        return {name: runners[name] for name in RUNNERS}
