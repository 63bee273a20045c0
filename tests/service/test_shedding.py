import asyncio
import gc
import socket
import weakref
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from comity.api.texts import TextsRequest
from comity.errors import BadInput, Overloaded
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


def test_refusals_wait_only_beyond_their_rate_and_never_for_long(monkeypatch):
    now, pace = 100.0, refusals.RefusalPace()
    monkeypatch.setattr(refusals, "monotonic", lambda: now)
    delays = [pace.delay_s(100) for _ in range(20_000)]
    assert delays[998] == 0
    assert delays[2999] == pytest.approx(2)
    assert delays[-1] == max(delays) == pytest.approx(10)
    assert pace.delay_s(5000) == 0
    now += 10.1
    assert pace.delay_s(100) == 0


@asynccontextmanager
async def client_of(operate, metrics):
    gateway = Gateway(Settings(api_keys="a,b"), {}, Monitoring(metrics, Tracing("test")))
    operations = [Operation("", path, "", TextsRequest, str, operate) for path in ("/one", "/two")]
    app = GatewayApp(gateway, operations, None, Traffic())
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=PATIENCE_S) as client:
            yield client
        server.should_exit = True
        await serving


def ask(client, text, key="a", path="/one", size=5000, **headers):
    body = f'{{"texts": ["{text}"]}}'.ljust(size)
    return client.post(path, content=body, headers={"authorization": f"Bearer {key}", **headers})


@pytest.mark.anyio
async def test_a_refusal_that_is_held_back_keeps_no_other_caller_waiting(monkeypatch):
    monkeypatch.setattr(refusals, "_REMEMBERED_S", 1000)
    monkeypatch.setattr(refusals, "_REFUSALS_PER_S", 0.01)
    delays, released = [], asyncio.Event()

    async def sleep(seconds):
        delays.append(round(seconds))
        await released.wait()

    async def operate(texts, **_):
        if texts == ["flood"]:
            raise Overloaded("full")
        return texts[0]

    monkeypatch.setattr("comity.http.app.asyncio", SimpleNamespace(sleep=sleep))
    async with client_of(operate, Metrics()) as client:
        await ask(client, "flood", size=0)
        held = asyncio.create_task(ask(client, "flood", size=0))
        await until(lambda: delays)
        other = await ask(client, "other", key="b", size=0)
        was_held = not held.done()
        released.set()
        refused = await held
    assert (other.status_code, was_held, refused.status_code, delays) == (200, True, 429, [10])


@pytest.mark.anyio
async def test_a_refused_request_is_freed_without_the_garbage_collector():
    seen = []

    async def operate(texts, **_):
        held = set(texts)
        seen.append(weakref.ref(held))
        raise BadInput("no")

    gc.disable()
    try:
        async with client_of(operate, Metrics()) as client:
            answer = await ask(client, "text")
        assert (answer.status_code, seen[0]()) == (400, None)
    finally:
        gc.enable()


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

    async with client_of(operate, metrics) as client:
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
    assert [answer.status_code for answer in answers] == [429, 200, 200, 200, 401]
    assert reached == ["held", "refused", "other key", "other route", "small", "later"]
    assert shed.json()["error"]["code"] == "overloaded"
    assert (shed.headers["retry-after"], shed.headers["x-request-id"]) == ("1", "mine")
    assert len({answer.extensions["network_stream"] for answer in answers}) == 1
    labels = {"key": "key-1", "status": "429"}
    assert metrics.registry.get_sample_value("comity_key_requests_total", labels) == 2
