import asyncio
import socket
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from comity.api.texts import TextsRequest
from comity.errors import Overloaded
from comity.hosting.uvicorn_internals import Connection
from comity.http import shedding
from comity.http.app import GatewayApp
from comity.http.exchange import Traffic
from comity.http.shedding import LoadShedder
from comity.serving.gateway import Gateway
from comity.serving.metrics import Metrics
from comity.serving.monitoring import Monitoring
from comity.serving.operations import Operation
from comity.serving.settings import Settings
from comity.serving.tracing import Tracing
from tests.servers import PATIENCE_S
from tests.service.gated import until


@pytest.fixture
def flood():
    state = SimpleNamespace(now=100.0, recorded=[])
    state.shedder = LoadShedder(lambda: state.recorded.append(state.now), lambda: state.now)
    state.in_progress = [ExitStack() for _ in range(10)]
    for request in state.in_progress:
        request.enter_context(state.shedder.watching())

    def refuse(count, apart_s):
        for _ in range(count):
            state.now += apart_s
            with suppress(Overloaded), state.shedder.watching():
                raise Overloaded("full")

    state.refuse = refuse
    return state


def test_only_a_flood_is_shed_and_only_for_a_moment(flood):
    flood.refuse(500, apart_s=0.01)
    assert not flood.shedder.sheds_next()
    flood.refuse(200, apart_s=0.0005)
    assert flood.shedder.sheds_next()
    flood.now += 0.31
    assert not flood.shedder.sheds_next()
    flood.refuse(1, apart_s=1)
    assert not flood.shedder.sheds_next()


def test_shedding_stops_before_the_queue_runs_dry(flood):
    flood.refuse(200, apart_s=0)
    for request in flood.in_progress[:5]:
        assert flood.shedder.sheds_next()
        request.close()
    assert not flood.shedder.sheds_next()


def test_a_server_that_fell_behind_starts_only_a_part_of_the_waiting_flood(flood):
    def let_in():
        return sum(not flood.shedder.sheds_next() for _ in range(1000))

    assert let_in() == 1000
    flood.refuse(200, apart_s=0)
    flood.now += 0.31
    assert 0 < let_in() < 100
    assert let_in() == 0
    with flood.shedder.watching():
        assert 0 < let_in() < 100
    flood.now += 2
    assert let_in() == 1000


@pytest.mark.anyio
async def test_a_flood_sheds_only_its_own_key_route_and_size(monkeypatch):
    monkeypatch.setattr(shedding, "_REFUSALS_IN_A_FLOOD", 1)
    monkeypatch.setattr(shedding, "_SHED_FOR_S", 1000)
    monkeypatch.setattr(shedding, "_FLOOD_LASTS_S", 1000)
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
