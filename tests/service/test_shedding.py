import asyncio
import socket
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from starlette.responses import Response

from comity.hosting.uvicorn_internals import Connection
from comity.http.shedding import LoadShedder


@pytest.fixture
def flood():
    state = SimpleNamespace(now=100.0, recorded=[])
    state.shedder = LoadShedder(lambda: state.recorded.append(state.now), lambda: state.now)
    for _ in range(10):
        state.shedder.enter()

    def refuse(count, apart_s):
        for _ in range(count):
            state.now += apart_s
            state.shedder.enter()
            state.shedder.leave(429)

    state.refuse = refuse
    return state


def test_only_a_flood_is_shed_and_only_for_a_moment(flood):
    flood.refuse(500, apart_s=0.01)
    assert not flood.shedder.shedding
    flood.refuse(200, apart_s=0.0005)
    assert flood.shedder.shedding
    flood.now += 0.31
    assert not flood.shedder.shedding
    flood.refuse(1, apart_s=1)
    assert not flood.shedder.shedding


def test_shedding_stops_before_the_queue_runs_dry(flood):
    flood.refuse(200, apart_s=0)
    for _ in range(5):
        assert flood.shedder.shedding
        flood.shedder.leave(200)
    assert not flood.shedder.shedding


def test_shedding_refuses_one_route_and_leaves_the_connection_usable(flood):
    async def app(scope, receive, send):
        await Response((await receive())["body"])(scope, receive, send)

    app.shedders = {b"/flooded": flood.shedder}
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, lifespan="off", log_config=None))

    async def converse(listener):
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=30) as client:
            flood.refuse(200, apart_s=0)
            answers = [
                await client.post("/flooded", content="a", headers={"x-request-id": "mine"}),
                await client.post("/other", content="b"),
                await client.post("/flooded", content="c"),
            ]
            flood.now += 1
            answers.append(await client.post("/flooded", content="d"))
        server.should_exit = True
        await serving
        return answers

    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused, other, again, later = answers = asyncio.run(converse(listener))
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "overloaded")
    assert (refused.headers["retry-after"], refused.headers["x-request-id"]) == ("1", "mine")
    assert (other.text, again.status_code, later.text) == ("b", 429, "d")
    assert len(flood.recorded) == 2
    assert len({answer.extensions["network_stream"] for answer in answers}) == 1
