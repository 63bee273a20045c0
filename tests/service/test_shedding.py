import asyncio
import socket

import httpx
import pytest
import uvicorn

from comity.api.texts import TextsRequest
from comity.errors import Overloaded
from comity.hosting.http_server import Connection
from comity.http import refusals
from comity.http.app import GatewayApp
from comity.http.body import Traffic
from comity.serving.gateway import Gateway
from comity.serving.metrics import Metrics
from comity.serving.monitoring import Monitoring
from comity.serving.operations import Operation
from comity.serving.settings import Settings
from comity.serving.tracing import Tracing
from tests.servers import PATIENCE_S
from tests.service.gated import until


def test_a_refusal_is_remembered_only_for_a_moment(monkeypatch):
    now, recent, kind = 100.0, refusals.RecentRefusals(), refusals.kind_of("/one", "ci", 100)
    monkeypatch.setattr(refusals, "monotonic", lambda: now)
    recent.add(kind)
    assert recent and kind in recent
    now += 0.06
    assert not recent and kind not in recent


@pytest.mark.anyio
async def test_a_flood_sheds_only_its_own_key_route_and_size(monkeypatch):
    monkeypatch.setattr(refusals, "_REMEMBERED_S", 1000)
    reached, released, metrics = [], asyncio.Event(), Metrics()

    async def operate(texts, **_):
        reached.append(texts[0])
        if texts[0] == "refused":
            raise Overloaded("full")
        if texts[0] == "held":
            await released.wait()
        return texts[0]

    def ask(client, text, key="a", path="/one", size=5000, **headers):
        body = f'{{"texts": ["{text}"]}}'.ljust(size)
        return client.post(
            path, content=body, headers={"authorization": f"Bearer {key}", **headers}
        )

    gateway = Gateway(Settings(api_keys="a,b"), {}, Monitoring(metrics, Tracing("test")))
    operations = [Operation("", path, "", TextsRequest, str, operate) for path in ("/one", "/two")]
    app = GatewayApp(gateway, operations, None, Traffic())
    config = uvicorn.Config(app, http=Connection, lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=PATIENCE_S) as client:
            held = asyncio.create_task(ask(client, "held"))
            await until(lambda: reached)
            await ask(client, "refused")
            shed, *_ = answers = [
                await ask(client, "shed", **{"x-request-id": "mine"}),
                await ask(client, "other key", key="b"),
                await ask(client, "other route", path="/two"),
                await ask(client, "small", size=0),
                await ask(client, "wrong key", key="c"),
            ]
            released.set()
            await held
            await ask(client, "later")
        server.should_exit = True
        await serving
    assert [answer.status_code for answer in answers] == [429, 200, 200, 200, 401]
    assert reached == ["held", "refused", "other key", "other route", "small", "later"]
    assert shed.json()["error"]["code"] == "overloaded"
    assert (shed.headers["retry-after"], shed.headers["x-request-id"]) == ("1", "mine")
    assert len({answer.extensions["network_stream"] for answer in answers}) == 1
    labels = {"key": "key-1", "status": "429"}
    assert metrics.registry.get_sample_value("comity_key_requests_total", labels) == 2
