import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from comity.errors import DeadlineExceeded
from comity.rpc import comity_pb2 as pb
from comity.rpc import comity_pb2_grpc
from comity.serving.gateway import Gateway
from comity.serving.metrics import RequestMetrics
from comity.serving.settings import Settings
from comity.serving.tracing import Tracing
from tests.servers import running_service, wait_until
from tests.service.gated import GatedModel, runners_of
from tests.service.samples import PLAIN, client_of, long_text

HUGE = [long_text(500, seed) for seed in range(1000)]


@pytest.fixture(scope="module")
def small():
    """One slot and a short queue. The last test stops it."""
    env = {
        "COMITY_THREADS": 1,
        "COMITY_MAX_QUEUE_TOKENS": 2000,
        "COMITY_DRAIN_DELAY_S": 2,
        "COMITY_DRAIN_TIMEOUT_S": 200,
    }
    with running_service(env) as service:
        yield service


@pytest.fixture(scope="module")
def channel(small):
    with grpc.insecure_channel(small.grpc_address) as channel:
        yield channel


def queued(service):
    return service.metric("comity_queue_tokens")


def test_a_flood_gets_answers_or_429_and_then_all_is_well(small):
    async def ask(session):
        async with session.post("/v1/analyze", json={"texts": [PLAIN] * 10}) as response:
            body = await response.json()
            code = body.get("error", {}).get("code")
            return response.status, response.headers.get("retry-after"), code

    async def flood():
        async with aiohttp.ClientSession(small.url) as session:
            return Counter(await asyncio.gather(*(ask(session) for _ in range(200))))

    outcomes = asyncio.run(flood())
    assert set(outcomes) == {(200, None, None), (429, "1", "overloaded")}
    refused = outcomes[429, "1", "overloaded"]
    assert 0 < small.metric("comity_shed_total") <= refused
    assert small.metric("comity_requests_total", status="429") == refused
    assert queued(small) == 0
    assert httpx.post(f"{small.url}/v1/analyze", json={"texts": [PLAIN]}).status_code == 200


def test_huge_calls_let_small_ones_by_and_are_dropped_when_cancelled(small, channel):
    stub = comity_pb2_grpc.ComityStub(channel)
    huge = [stub.Incivility.future(pb.TextsRequest(texts=HUGE)) for _ in range(2)]
    wait_until(lambda: queued(small) > 1600)
    with pytest.raises(grpc.RpcError) as raised:
        stub.Incivility(pb.TextsRequest(texts=HUGE))
    assert raised.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert stub.Incivility(pb.TextsRequest(texts=[PLAIN])).results
    assert all(future.cancel() for future in huge)
    wait_until(lambda: queued(small) == 0)
    assert small.metric("comity_requests_total", protocol="grpc", status="499") == 2


def test_work_stops_when_an_http_caller_hangs_up(small):
    before = small.metric("comity_abandoned_total")
    with pytest.raises(httpx.ReadTimeout):
        timeout = httpx.Timeout(60, read=0.3)
        httpx.post(f"{small.url}/v1/incivility", json={"texts": HUGE}, timeout=timeout)
    wait_until(lambda: small.metric("comity_requests_total", protocol="http", status="499"))
    assert (queued(small), small.metric("comity_abandoned_total")) == (0, before + 1)


@pytest.mark.anyio
async def test_the_deadline_ends_a_request_and_frees_every_queue():
    models = [GatedModel("tone"), GatedModel("toxicity")]
    with runners_of(*models) as (tone, toxicity, metrics):
        runners = {"tone": tone, "toxicity": toxicity}
        settings = Settings(timeout_s=0.05)
        gateway = Gateway(settings, runners, metrics, RequestMetrics(metrics), Tracing("test"))
        await models[0].hold(tone)
        with pytest.raises(DeadlineExceeded):
            await gateway.analyze(["late"])
        models[0].gate.set()
        await asyncio.gather(tone.submit(["next"]), toxicity.submit(["next"]))
    assert (models[0].lines, models[1].lines) == (["held", "next"], ["next"])


def test_sigterm_finishes_the_calls_in_progress_on_both_protocols(small, channel):
    texts = HUGE[:120]
    check = health_pb2_grpc.HealthStub(channel).Check
    with client_of(small) as client, ThreadPoolExecutor(1) as pool:
        small.process.terminate()
        wait_until(lambda: client.get("/readyz").status_code == 503)
        over_http = pool.submit(client.post, "/v1/incivility", json={"texts": texts})
        stub = comity_pb2_grpc.ComityStub(channel)
        over_grpc = stub.Incivility.future(pb.TextsRequest(texts=texts))
        wait_until(lambda: check(health_pb2.HealthCheckRequest()).status == 2)
        assert len(over_grpc.result().results) == len(texts)
        assert len(over_http.result().json()["results"]) == len(texts)
        assert over_http.result().headers["connection"] == "close"
    assert small.process.wait(60) == 0
    assert "error" not in small.log()
