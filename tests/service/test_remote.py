"""The gateway's client against a runner's application, over a real socket in one event loop."""

import asyncio
import pickle
import socket
from contextlib import asynccontextmanager

import aiohttp
import httpx
import pytest
import uvicorn

from comity.errors import ComityError, Overloaded, Unavailable
from comity.http.runner_app import RunnerApp
from comity.serving import protocol, remote, transport
from comity.serving.keys import KeyRing
from comity.serving.monitoring import Monitoring
from comity.serving.operations import Operation
from comity.serving.tracing import Tracing
from tests.servers import PATIENCE_S
from tests.service.gated import GatedModel, runners_of, score_as, until

pytestmark = pytest.mark.anyio
PATIENT = aiohttp.ClientTimeout(total=PATIENCE_S)


@pytest.fixture(autouse=True)
def no_time_outs(monkeypatch):
    """A slow machine must not look like a dead runner."""
    monkeypatch.setattr(transport, "_CALLS_TIMEOUT", PATIENT)
    monkeypatch.setattr(transport, "_PROBE_TIMEOUT", PATIENT)


class Replica:
    """`faults` are for the next requests: `die` and `hang` come after the first line."""

    def __init__(self, model, runner, metrics):
        self.model, self.runner, self.metrics = model, runner, metrics
        score = Operation("Score", protocol.SCORE_PATH, "", protocol.TextItems, None, runner.score)
        self.app = RunnerApp(score, runner.info, {}, metrics, Tracing("test"), KeyRing([]))
        self.faults, self.requests = [], []

    async def __call__(self, scope, receive, send):
        fault = None
        if scope["path"] == protocol.CALLS_PATH:
            self.requests.append(scope["client"])
            fault = self.faults.pop(0) if self.faults else None
        if fault == "hang":  # Only this request was meant to time out.
            transport._CALLS_TIMEOUT = PATIENT
        if fault is None:
            await self.app(scope, receive, send)
            return
        await send({"type": "http.response.start", "status": 503 if fault == "refuse" else 200})
        await send({"type": "http.response.body", "body": b"\n", "more_body": fault != "refuse"})
        while fault == "hang" and (await receive())["type"] != "http.disconnect":
            pass


@asynccontextmanager
async def connected(name="toxicity", **options):
    model = GatedModel()
    with runners_of(model, **options) as (runner, metrics), socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        replica = Replica(model, runner, metrics)
        replica.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            replica,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            timeout_keep_alive=PATIENCE_S,
        )
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        monitoring = Monitoring(metrics, Tracing("test"))
        try:
            async with remote.RemoteRunner(name, replica.url, "k3y", monitoring) as client:
                yield client, replica
        finally:
            model.gate.set()
            server.should_exit = True
            await serving


async def test_concurrent_calls_share_requests_and_keep_their_own_results():
    async with connected() as (client, replica):
        answers = await asyncio.gather(*(client.score([f"text {n}"]) for n in range(100)))
    assert [answer.results for answer in answers] == [[[f"text {n}"]] for n in range(100)]
    assert answers[0].info == replica.model.info
    assert len(replica.requests) == 2


async def test_a_failure_or_refusal_in_a_request_is_only_that_calls():
    async with connected(max_queue_tokens=100) as (client, replica):
        await replica.model.hold(client)
        futures = [client.score([text]) for text in ["poison", *["fine"] * 30]]
        with pytest.raises(Overloaded):
            await futures[-1]
        replica.model.gate.set()
        poisoned, fine, *_ = await asyncio.gather(*futures, return_exceptions=True)
    assert isinstance(poisoned, ComityError)
    assert (poisoned.status, poisoned.code) == (500, "inference_failed")
    assert fine.results == [["fine"]]


async def test_a_runner_shares_its_queue_between_the_callers_that_the_gateway_names():
    async with connected(max_queue_tokens=100) as (client, replica):
        await replica.model.hold(client)
        flood = [score_as("first", client, ["text"]) for _ in range(50)]
        with pytest.raises(Overloaded):
            await flood[-1]
        late = score_as("second", client, ["late"])
        await until(lambda: late.done() or replica.runner._budget.used > 100)
        replica.model.gate.set()
        await asyncio.gather(*flood, return_exceptions=True)
        assert (await late).results == [["late"]]
    assert "late" in replica.model.batches[2] + replica.model.batches[1]


async def test_a_runner_takes_calls_from_gateways_of_other_releases():
    earlier = {"items": ["a"], "vector": False, "headers": {"x-request-id": "1"}}
    later = {"items": ["b"], "headers": {"x-new": "1", protocol.CALLER_HEADER: "?"}, "new": 1}
    async with connected() as (_, replica), httpx.AsyncClient(base_url=replica.url) as http:
        response = await http.post(protocol.CALLS_PATH, json={"calls": [earlier, later]})
    assert '"results":[["a"]]' in response.text
    assert '"results":[["b"]]' in response.text


async def test_a_runner_with_no_room_for_a_body_is_overloaded_and_not_down():
    async with connected() as (client, replica):
        bodies = replica.app.traffic.bodies
        bodies.change("first", bodies.limit, priority=False)
        with pytest.raises(Overloaded):
            await score_as("first", client, ["text " * 40_000] * 2 + ["\0" * 100_000])
        assert (await score_as("second", client, ["text " * 40_000])).results
    assert len(replica.requests) == 2


async def test_a_cancelled_call_is_dropped_by_the_runner():
    def value(name):
        return replica.metrics.registry.get_sample_value(name, {"runner": "toxicity"})

    async with connected() as (client, replica):
        held = await replica.model.hold(client)
        future = client.score(["gone"] * 1000)
        await until(lambda: value("comity_queue_tokens") > 1000)
        future.cancel()
        await until(lambda: value("comity_abandoned_total"))
        replica.model.gate.set()
        await held
    assert replica.model.lines == ["held"]


async def test_a_call_survives_replicas_that_refuse_die_or_hang(monkeypatch):
    monkeypatch.setattr(transport, "_CALLS_TIMEOUT", aiohttp.ClientTimeout(sock_read=0.1))
    async with connected() as (client, replica):
        replica.faults = ["hang", "refuse", "refuse", "die"]
        assert (await client.score(["text"])).results == [["text"]]
    assert len(set(replica.requests)) == 5


async def test_a_call_that_brings_runners_down_is_given_up():
    async with connected() as (client, replica):
        replica.faults = ["die"] * 20
        with pytest.raises(Unavailable):
            await client.score(["text"])
    assert len(replica.requests) == 3


async def test_connections_are_reused_but_not_for_ever(monkeypatch):
    async with connected() as (client, replica):
        for every_s, connections in ((1e12, 1), (0, 5)):
            monkeypatch.setattr(transport, "_RETIRE_A_CONNECTION_EVERY_S", every_s)
            replica.requests.clear()
            for _ in range(5):
                await client.score(["text"])
                await until(lambda: not client._in_flight)
            assert len(set(replica.requests)) == connections


async def test_a_url_that_leads_to_another_runner_is_never_used(caplog):
    async with connected("tone") as (client, _):
        with pytest.raises(Unavailable):
            client.score(["text"])
    assert "leads to the toxicity runner" in caplog.text


async def test_a_runner_reads_only_well_formed_json():
    body = pickle.dumps({"calls": []})
    async with connected() as (_, replica), httpx.AsyncClient(base_url=replica.url) as http:
        for kind, status in (("application/vnd.bentoml+pickle", 415), ("application/json", 400)):
            response = await http.post(
                protocol.CALLS_PATH, content=body, headers={"content-type": kind}
            )
            assert response.status_code == status
        response = await http.post(protocol.CALLS_PATH, json={"calls": [{"items": [1]}]})
    assert "items[0]" in response.text
