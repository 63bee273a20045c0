"""Everything that relies on BentoML's private interfaces, which is why its version is pinned."""

import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MethodType
from typing import Any, get_type_hints
from urllib.parse import unquote

import bentoml
import uvicorn
from bentoml._internal.utils.analytics.usage_stats import do_not_track

from comity.hosting.fast_path import FastPathApp
from comity.hosting.http_server import DrainingServer
from comity.serving.operations import Operation
from comity.serving.settings import load_settings

SWAGGER_UI = Path(bentoml.__file__).parent / "_internal" / "server" / "static_content"

# BentoML's commands read BENTOML_DO_NOT_TRACK before they import a service, which sets it.
do_not_track.cache_clear()


class FastPathService(bentoml.Service):
    """A BentoML service that is served by a `FastPathApp`."""

    def to_asgi(self, is_main: bool = True) -> FastPathApp:
        """The application for BentoML's worker, or for `comity serve`."""
        program = getattr(sys.modules["__main__"].__spec__, "name", None)
        if program == "_bentoml_impl.worker.service":
            # The worker starts `uvicorn.Server` itself, and has no option for another class.
            uvicorn.Server = DrainingServer  # type: ignore[misc]
        return FastPathApp(super().to_asgi(is_main), is_main)

    def all_services(self, exclude_urls: bool = False) -> dict[str, bentoml.Service[Any]]:
        """With `exclude_urls`, the services that `bentoml serve` starts a process for."""
        services = super().all_services(exclude_urls)
        if not exclude_urls:
            return services
        settings = load_settings()
        return {
            name: service
            for name, service in services.items()
            if service is self
            or not (settings.processes is False or settings.runner_url(service.inner.runner))
        }


def operations(instance: Any) -> list[Operation]:
    """The APIs that a service's class declares, in the order of its source."""
    apis = instance.bento_service.apis.values()
    return [
        Operation(
            name=api.name.title(),
            path=api.route,
            summary=api.doc.removesuffix("."),
            # BentoML keeps a subclass of the declared type, under another name.
            request=api.input_spec.__bases__[-1],
            response=get_type_hints(api.func)["return"],
            # The instance's own attribute would send each call through BentoML's HTTP client.
            function=MethodType(api.func, instance),
        )
        for api in sorted(apis, key=lambda api: api.func.__code__.co_firstlineno)
    ]


def dependencies(instance: Any) -> dict[str, tuple[str, bentoml.Service[Any]]]:
    """By runner, the attribute with which a class `depends` on it, and its service."""
    declared = instance.bento_service.dependencies.items()
    return {each.on.inner.runner: (attribute, each.on) for attribute, each in declared}


def lasting_url(service: bentoml.Service[Any], stack: AsyncExitStack) -> str | None:
    """Where BentoML started a dependency, if it did.

    On SIGTERM BentoML deletes its Unix sockets' files at once, while the gateway still needs
    them to drain. So this gives a hard link, which lasts until `stack` is closed.
    """
    url = service.url
    if url and url.startswith("file://"):
        link = Path(stack.enter_context(TemporaryDirectory(prefix="comity-")), "runner")
        with suppress(OSError):  # A file system without hard links costs only the draining.
            link.hardlink_to(unquote(url.removeprefix("file://")))
            return link.as_uri()
    # Where BentoML has no Unix sockets, as under WSL, it calls plain HTTP `tcp`.
    return url and url.replace("tcp://", "http://")


def schema(instance: Any) -> dict[str, Any]:
    """The content of `/schema.json`."""
    return instance.bento_service.schema()
