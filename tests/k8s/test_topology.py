"""The five containers of the CPU overlay, run as local processes from the built bento."""

import json
import os
import pickle

import grpc
import httpx
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass

from comity.rpc import comity_pb2, comity_pb2_grpc
from comity.serving.protocol import CALLS_PATH
from tests.k8s.manifests import RUNNERS, SERVERS, TEXT_RUNNERS
from tests.k8s.topology import API_KEY, AUTHORIZATION, GITHUB_TOKEN, RUNNER_KEY
from tests.servers import PATIENCE_S, wait_until
from tests.service.declared import OPERATIONS
from tests.service.samples import RUDE, TEXTS, THREAD, account, long_text

COMMENTS = [*TEXTS, f"{long_text(3000)} {RUDE}", "Das ist leider überhaupt nicht gut geworden."]
REQUESTS = {
    "Analyze": {"texts": COMMENTS, "detectors": [*TEXT_RUNNERS, "discrimination"]},
    "Tone": {"texts": COMMENTS},
    "Incivility": {"texts": COMMENTS},
    "Toxicity": {"texts": COMMENTS, "thresholds": {"toxicity": 0.25}},
    "Bots": {"accounts": [account(), account("quiet", 2)], "explain": True},
    "Threads": {"threads": [THREAD]},
    "Models": {},
}
each_operation = pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)


def over_http(server, operation):
    body = REQUESTS[operation.name] or None
    url = server.url + operation.path
    answer = httpx.request(
        operation.method, url, json=body, headers=AUTHORIZATION, timeout=PATIENCE_S
    )
    return answer.raise_for_status().json()


def over_grpc(server, operation, metadata=AUTHORIZATION):
    method = comity_pb2.DESCRIPTOR.services_by_name["Comity"].methods_by_name[operation.name]
    request = ParseDict(REQUESTS[operation.name], GetMessageClass(method.input_type)())
    with grpc.insecure_channel(server.grpc_address) as channel:
        call = getattr(comity_pb2_grpc.ComityStub(channel), operation.name)
        return MessageToDict(call(request, metadata=list(metadata.items()), timeout=PATIENCE_S))


def leaves(value, path=()):
    if not value or not isinstance(value, dict | list):
        return {path: repr(value) if isinstance(value, dict | list) else value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, child in children for at, leaf in leaves(child, (*path, key)).items()}


@each_operation
@pytest.mark.parametrize("ask", [over_http, over_grpc])
def test_the_containers_answer_as_comity_serve_does(topology, service, ask, operation):
    expected = leaves(ask(service, operation))
    assert len(expected) > 5
    # The two have different numbers of threads, so their batches are not of the same shape.
    assert leaves(ask(topology, operation)) == pytest.approx(expected, abs=1e-3)


def test_the_runners_do_the_scoring_and_the_gateway_none(topology):
    texts = {"texts": [RUDE], "tone_step": False}
    topology.http.post(f"{topology.url}/v1/analyze", json=texts).raise_for_status()
    topology.http.post(f"{topology.url}/v1/bots", json=REQUESTS["Bots"]).raise_for_status()
    for component in SERVERS:
        scored = sum(pod.metric("comity_items_total") for pod in topology.running(component))
        assert bool(scored) == (component in RUNNERS)


def test_both_protocols_ask_for_the_secrets_key(topology):
    assert httpx.post(f"{topology.url}/v1/tone", json=REQUESTS["Tone"]).status_code == 401
    with pytest.raises(grpc.RpcError) as refusal:
        over_grpc(topology, OPERATIONS[0], metadata={})
    assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_account_look_ups_use_the_secrets_github_token(topology, outside):
    answer = topology.http.post(f"{topology.url}/v1/bots", json={"accounts": [{"login": "acme"}]})
    assert answer.json()["results"][0]["type"] == "Organization"
    assert outside.github_credentials == [f"Bearer {GITHUB_TOKEN}"]


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_refuses_pickle(topology, runner):
    pod = topology.running(runner)[0]
    # In the one folder that the pod can write to.
    sign = pod.paths["/tmp"] / "unpickled"
    body = pickle.dumps(MakesFolder(sign))
    for path, kind, status in (
        (CALLS_PATH, "application/vnd.bentoml+pickle", 415),
        (CALLS_PATH, "application/octet-stream", 415),
        (CALLS_PATH, "application/json", 400),
        ("/", "application/vnd.bentoml+pickle", 415),
    ):
        headers = {"content-type": kind, "authorization": f"Bearer {RUNNER_KEY}"}
        answer = topology.http.post(pod.url + path, content=body, headers=headers)
        assert (answer.status_code, sign.exists()) == (status, False)
    pickle.loads(body)
    assert sign.exists()


def test_logs_and_traces_follow_a_request_across_the_hop_without_its_text(topology, outside):
    trace_id, private = "c0" * 16, "Zanzibar"
    topology.http.post(
        f"{topology.url}/v1/analyze",
        json={"texts": [f"{private}! {RUDE}"], "tone_step": False},
        headers={"x-request-id": "followed", "traceparent": f"00-{trace_id}-{'ab' * 8}-01"},
    ).raise_for_status()

    def logs():
        return [(pod.component, pod.log()) for pod in topology.running(*SERVERS)]

    def logged_by():
        return {
            component
            for component, log in logs()
            for line in log.split("\n")[:-1]
            if json.loads(line).get("request_id") == "followed"
        }

    wait_until(lambda: logged_by() == {"gateway", *TEXT_RUNNERS})
    wait_until(lambda: len(outside.spans(trace_id)) == 1 + len(TEXT_RUNNERS))
    spans = outside.spans(trace_id)
    for runner in TEXT_RUNNERS:
        assert spans[f"comity-{runner}"].parent_span_id == spans["comity-gateway"].span_id
    written = b"".join([*outside.exports, *(log.encode() for _, log in logs())])
    assert [word for word in (private, API_KEY, GITHUB_TOKEN) if word.encode() in written] == []


def test_the_load_test_job_runs_with_its_own_secret(topology):
    def answered():
        labels = {"route": "/v1/analyze", "status": "200"}
        return sum(pod.metric("comity_requests_total", **labels) for pod in gateways)

    gateways = topology.running("gateway")
    before = answered()
    # Shorter, and with no objective that depends on the speed of this machine.
    untimed = ["--duration=2", "--warm-up=0", "--timeout=120", "--max-p99-ms=120000"]
    job = topology.launch("loadtest", args=untimed)
    assert job.process.wait(PATIENCE_S) == 0, job.log()
    assert answered() > before + 1
