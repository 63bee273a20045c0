"""Overload and draining, under both commands. A brake, not a slow model, keeps queues full."""

import asyncio
import json
import signal
import socket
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
from comity.serving.monitoring import Monitoring
from comity.serving.settings import Settings
from comity.serving.tracing import Tracing
from tests.servers import PATIENCE_S, running_service, wait_until
from tests.service.bento import bentoml_serve
from tests.service.gated import GatedModel, runners_of, until
from tests.service.holding import Brake
from tests.service.samples import PLAIN, RUDE, client_of, long_text, only

SMALL = {"COMITY_THREADS": 1, "COMITY_MAX_QUEUE_TOKENS": 2000, "COMITY_DRAIN_TIMEOUT_S": 200}
HUGE = [long_text(500, seed) for seed in range(1000)]
COMMANDS = {"comity": running_service, "bentoml": bentoml_serve}


@pytest.fixture(scope="module")
def brake(tmp_path_factory):
    return Brake(tmp_path_factory.mktemp("brake"))


@pytest.fixture(scope="module", params=COMMANDS)
def small(request, brake):
    """One worker and a short queue. Every test leaves it idle."""
    with COMMANDS[request.param](SMALL | brake.env) as service:
        yield service


def queued(service):
    return service.metric("comity_queue_tokens")


def growth(service, name, **labels):
    """A function that says how much a counter has grown since now."""
    before = service.metric(name, **labels)
    return lambda: service.metric(name, **labels) - before


def test_a_flood_gets_answers_or_429_and_then_all_is_well(small, brake):
    async def ask(session):
        # 200 tokens, so the queue holds ten of these.
        async with session.post("/v1/toxicity", json={"texts": ["x" * 64] * 10}) as response:
            body = await response.json()
            code = body.get("error", {}).get("code")
            return response.status, response.headers.get("retry-after"), code

    async def flood():
        async with aiohttp.ClientSession(small.url) as session:
            with brake.holding():
                asked = asyncio.gather(*(ask(session) for _ in range(200)))
                await until(lambda: refused() >= 190)
            return Counter(await asked)

    refused = growth(small, "comity_requests_total", status="429")
    shed = growth(small, "comity_shed_total")
    assert asyncio.run(flood()) == {(200, None, None): 10, (429, "1", "overloaded"): 190}
    assert 0 < shed() <= refused() == 190
    wait_until(lambda: queued(small) == 0)
    with client_of(small) as client:
        assert client.post("/v1/toxicity", json={"texts": [PLAIN]}).status_code == 200


def test_huge_calls_leave_room_for_small_ones_and_are_dropped_when_cancelled(small, brake):
    left = growth(small, "comity_requests_total", protocol="grpc", status="499")
    with grpc.insecure_channel(small.grpc_address) as channel:
        call = comity_pb2_grpc.ComityStub(channel).Incivility
        with brake.holding():
            huge = [call.future(pb.TextsRequest(texts=HUGE)) for _ in range(2)]
            both = wait_until(lambda: (tokens := queued(small)) > 1600 and tokens)
            assert call.future(pb.TextsRequest(texts=HUGE)).code().name == "RESOURCE_EXHAUSTED"
            little = call.future(pb.TextsRequest(texts=[PLAIN]))
            wait_until(lambda: queued(small) > both)
            assert all(future.cancel() for future in huge)
            wait_until(lambda: left() == 2 and queued(small) < 100)
        assert little.result().results
    wait_until(lambda: queued(small) == 0)


def test_work_stops_when_an_http_caller_hangs_up(small, brake):
    abandoned = growth(small, "comity_abandoned_total")
    left = growth(small, "comity_requests_total", protocol="http", status="499")
    url, body = httpx.URL(small.url), json.dumps({"texts": [PLAIN]}).encode()
    head = b"POST /v1/incivility HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n" % len(
        body
    )
    with brake.holding():
        with socket.create_connection((url.host, url.port)) as caller:
            caller.sendall(head + body)
            wait_until(lambda: queued(small))
        wait_until(lambda: (left(), abandoned(), queued(small)) == (1, 1, 0))


@pytest.mark.anyio
async def test_the_deadline_ends_a_request_and_frees_every_queue():
    def abandoned(metrics, runner):
        return metrics.registry.get_sample_value("comity_abandoned_total", {"runner": runner})

    models = [GatedModel("tone"), GatedModel("toxicity")]
    with runners_of(*models) as (tone, toxicity, metrics):
        runners = {"tone": tone, "toxicity": toxicity}
        settings = Settings(timeout_s=0.05)
        gateway = Gateway(settings, runners, Monitoring(metrics, Tracing("test")))
        await models[0].hold(tone)
        with pytest.raises(DeadlineExceeded):
            await gateway.analyze(["late"])
        await until(lambda: abandoned(metrics, "tone") and abandoned(metrics, "toxicity"))
        models[0].gate.set()
        await asyncio.gather(tone.score(["next"]), toxicity.score(["next"]))
    assert (models[0].lines, models[1].lines) == (["held", "next"], ["next"])


@pytest.mark.parametrize("command", COMMANDS)
def test_sigterm_finishes_the_calls_in_progress_on_both_protocols(command, brake):
    with (
        COMMANDS[command](SMALL | brake.env) as service,
        client_of(service) as client,
        grpc.insecure_channel(service.grpc_address) as channel,
        ThreadPoolExecutor(1) as pool,
    ):
        # The incivility runner gets these calls only after the signal.
        request = {"texts": [RUDE], "detectors": ["incivility"]}
        with brake.holding():
            over_http = pool.submit(client.post, "/v1/analyze", json=request)
            one = wait_until(lambda: queued(service))
            stub = comity_pb2_grpc.ComityStub(channel)
            over_grpc = stub.Analyze.future(pb.AnalyzeRequest(**request))
            wait_until(lambda: queued(service) == 2 * one)
            service.process.terminate()
            service.wait_for_log("draining")
        assert over_grpc.result().results[0].incivility.label == "uncivil"
        assert over_http.result().json()["results"][0]["incivility"]["label"] == "uncivil"
        assert over_http.result().headers["connection"] == "close"
        assert service.process.wait(PATIENCE_S) == 0
        assert "error" not in service.log().lower()


def test_no_grpc_call_is_cancelled_when_a_busy_gateway_stops():
    def call_until_the_port_is_closed(channel):
        call = comity_pb2_grpc.ComityStub(channel).Tone
        for _ in range(5000):
            code = call.future(pb.TextsRequest(texts=[""]), timeout=PATIENCE_S).code()
            answered.append(code)
            if code != grpc.StatusCode.OK:
                return code.name
        return "the gateway did not stop"

    answered = []
    with (
        running_service(only("tone")) as service,
        grpc.insecure_channel(service.grpc_address) as channel,
        ThreadPoolExecutor(32) as pool,
    ):
        callers = [pool.submit(call_until_the_port_is_closed, channel) for _ in range(32)]
        wait_until(lambda: len(answered) > 100)
        service.process.terminate()
        assert {caller.result() for caller in callers} == {"UNAVAILABLE"}
        assert service.process.wait(PATIENCE_S) == 0


def test_during_the_drain_delay_it_is_not_ready_but_answers_until_interrupted():
    with (
        running_service({"COMITY_DRAIN_DELAY_S": 1000}) as service,
        client_of(service) as client,
        grpc.insecure_channel(service.grpc_address) as channel,
    ):
        service.process.terminate()
        wait_until(lambda: client.get("/readyz").status_code == 503)
        check = health_pb2_grpc.HealthStub(channel).Check
        wait_until(lambda: check(health_pb2.HealthCheckRequest()).status == 2)
        assert client.post("/v1/tone", json={"texts": [PLAIN]}).status_code == 200
        assert comity_pb2_grpc.ComityStub(channel).Tone(pb.TextsRequest(texts=[PLAIN])).results
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(PATIENCE_S) == 130
