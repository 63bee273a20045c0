"""The gateway's routes for probes and for Prometheus."""

import asyncio
from typing import Annotated, Literal

from fastapi import FastAPI, Query, Request, Response
from typing_extensions import TypedDict

from comity.http.body import Traffic
from comity.inference.gpu_health import gpu_has_failed
from comity.serving.gateway import Gateway
from comity.serving.keys import bearer_token
from comity.serving.metrics import CONTENT_TYPE
from comity.serving.remote import RemoteRunner

PATHS = frozenset({"/livez", "/healthz", "/readyz", "/metrics"})
"""Left out of the request metrics, the traces and the access log."""


class Readiness(TypedDict):
    """`runners` says which of them are up."""

    status: Literal["ready", "runner_down", "draining"]
    runners: dict[str, bool]


def mount(api: FastAPI, gateway: Gateway, traffic: Traffic) -> None:
    """Add the routes, which need no key."""

    # BentoML's tools ask for /healthz.
    @api.api_route("/healthz", methods=["GET", "HEAD"], include_in_schema=False)
    @api.head("/livez", include_in_schema=False)
    @api.get("/livez", tags=["health"], summary="Whether the process is alive")
    async def livez(response: Response) -> dict[str, str]:
        if gpu_has_failed():
            response.status_code = 503
            return {"status": "gpu_failed"}
        if any(isinstance(one, RemoteRunner) and one.is_lost for one in gateway.runners.values()):
            response.status_code = 503
            return {"status": "runner_lost"}
        return {"status": "alive"}

    @api.head("/readyz", include_in_schema=False)
    @api.get(
        "/readyz",
        tags=["health"],
        summary="Whether requests can be answered",
        responses={503: {"model": Readiness}, "4XX": {"description": "A malformed query"}},
    )
    async def readyz(
        response: Response,
        runners: Annotated[bool, Query(description="False asks of the gateway alone.")] = True,
    ) -> Readiness:
        up = {name: runner.up for name, runner in gateway.runners.items()}
        if traffic.draining or (runners and not all(up.values())):
            response.status_code = 503
            return {"status": "draining" if traffic.draining else "runner_down", "runners": up}
        return {"status": "ready", "runners": up}

    @api.get("/metrics", tags=["health"], summary="Prometheus metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        own, pages = gateway.monitoring.metrics, []
        for name, runner in gateway.runners.items():
            own.runner_up.labels(name).set(runner.up)
            # Prometheus cannot reach the runners that were started along with this gateway.
            if isinstance(runner, RemoteRunner) and runner.transport.is_local:
                pages.append(runner.transport.metrics_page())
        has_key = gateway.keys.find(bearer_token(request.headers.get("authorization"))) is not None
        page = own.render(await asyncio.gather(*pages), key_names=has_key)
        return Response(page, media_type=CONTENT_TYPE)
