import asyncio
import socket
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from starlette.responses import Response

from comity.http.connections import Connection
from comity.http.flood import FloodGate


@pytest.fixture
def flood():
    state = SimpleNamespace(now=100.0, recorded=[])
    state.gate = FloodGate(lambda: state.recorded.append(state.now), lambda: state.now)
    for _ in range(10):
        state.gate.enter()

    def refuse(count, apart_s):
        for _ in range(count):
            state.now += apart_s
            state.gate.enter()
            state.gate.leave(429)

    state.refuse = refuse
    return state


def test_only_a_flood_closes_the_gate_and_only_for_a_moment(flood):
    flood.refuse(500, apart_s=0.01)
    assert not flood.gate.closed
    flood.refuse(200, apart_s=0.0005)
    assert flood.gate.closed
    flood.now += 0.31
    assert not flood.gate.closed
    flood.refuse(1, apart_s=1)
    assert not flood.gate.closed


def test_the_gate_opens_before_the_queue_runs_dry(flood):
    flood.refuse(200, apart_s=0)
    for _ in range(5):
        assert flood.gate.closed
        flood.gate.leave(200)
    assert not flood.gate.closed


def test_a_closed_gate_refuses_its_route_and_leaves_the_connection_usable(flood):
    async def app(scope, receive, send):
        await Response((await receive())["body"])(scope, receive, send)

    app.flood_gates = {b"/closed": flood.gate}
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, lifespan="off", log_config=None))

    async def converse(listener):
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=30) as client:
            flood.refuse(200, apart_s=0)
            answers = [
                await client.post("/closed", content="a", headers={"x-request-id": "mine"}),
                await client.post("/open", content="b"),
                await client.post("/closed", content="c"),
            ]
            flood.now += 1
            answers.append(await client.post("/closed", content="d"))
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
