"""One service with keys, TLS, its own threshold and JSON access logs."""

import json
import ssl
import threading

import grpc
import httpx
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from comity.rpc import comity_pb2 as pb
from comity.rpc import comity_pb2_grpc
from tests.servers import running_service
from tests.service.declared import OPERATIONS
from tests.service.samples import PLAIN, RUDE, client_of

KEYS = ("first-k3y", "second-k3y")
KEYED = {"authorization": f"Bearer {KEYS[0]}"}


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def secured(authority, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    env = {
        "COMITY_API_KEYS": ",".join(KEYS),
        "COMITY_TLS_CERT": "cert.pem",
        "COMITY_TLS_KEY": "key.pem",
        "COMITY_THRESHOLDS": "toxicity=0,escalation=0",
        "COMITY_LOG_FORMAT": "json",
        "COMITY_LOG_LEVEL": "debug",
        "COMITY_ACCESS_LOG": "true",
        "COMITY_PORT": "a flag beats this",
    }
    with running_service(env, ["--port", "0"], cwd=folder) as service:
        yield service


@pytest.fixture(scope="module")
def client(secured, authority):
    context = ssl.create_default_context()
    authority.configure_trust(context)
    with client_of(secured, verify=context) as client:
        yield client


@pytest.fixture(scope="module")
def channel(secured, authority):
    credentials = grpc.ssl_channel_credentials(authority.cert_pem.bytes())
    with grpc.secure_channel(secured.grpc_address, credentials) as channel:
        yield channel


@pytest.mark.parametrize("given", [None, "Bearer wrong", "Bearer first", KEYS[0], "Bearer"])
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.name)
def test_every_operation_needs_a_key_on_both_protocols(client, channel, operation, given):
    headers = {"authorization": given} if given else {}
    response = client.request(operation.method, operation.path, headers=headers)
    assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthenticated")
    assert response.headers["www-authenticate"] == "Bearer"
    with pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(f"/comity.v1.Comity/{operation.name}")(b"", metadata=[*headers.items()])
    assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_grpc_call_without_a_key_is_refused_before_it_sends_its_message(channel):
    refused = threading.Event()
    call = channel.stream_unary("/comity.v1.Comity/Tone").future(iter(refused.wait, True))
    assert call.code() == grpc.StatusCode.UNAUTHENTICATED
    refused.set()


@pytest.mark.parametrize("key", KEYS)
def test_each_key_works_on_both_protocols(client, channel, key):
    headers = {"authorization": f"bearer {key}"}
    assert client.post("/v1/tone", json={"texts": [PLAIN]}, headers=headers).status_code == 200
    stub = comity_pb2_grpc.ComityStub(channel)
    assert stub.Tone(pb.TextsRequest(texts=[PLAIN]), metadata=[*headers.items()]).results


def test_health_metrics_and_documents_stay_open(client, channel):
    for path in ("/livez", "/readyz", "/metrics", "/docs", "/docs.json", "/playground"):
        assert client.get(path).status_code == 200, path
    assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
    assert client.get("/docs.json").json()["paths"]["/v1/tone"]["post"]["security"]


def test_neither_protocol_answers_without_tls(secured):
    with pytest.raises(httpx.TransportError):
        httpx.get(secured.url.replace("https", "http") + "/livez")
    with grpc.insecure_channel(secured.grpc_address) as plain, pytest.raises(grpc.RpcError):
        health_pb2_grpc.HealthStub(plain).Check(health_pb2.HealthCheckRequest())


def test_a_setting_overrides_a_threshold_and_a_request_overrides_that(client):
    def label(**options):
        response = client.post("/v1/toxicity", json={"texts": [PLAIN], **options}, headers=KEYED)
        return response.json()["results"][0]["toxicity"]["label"]

    assert (label(), label(thresholds={"toxicity": 0.9})) == ("toxic", "not_toxic")
    models = client.get("/v1/models", headers=KEYED).json()["models"]
    assert models["toxicity"]["thresholds"]["toxicity"] == 0
    threads = {"threads": [{"messages": [{"text": PLAIN}]}]}
    (result,) = client.post("/v1/threads", json=threads, headers=KEYED).json()["results"]
    assert result["escalation"]["label"] == "likely"


def test_logs_are_json_with_request_ids_and_without_keys_or_comments(secured, client, channel):
    client.post(f"/v1/analyze?key={KEYS[1]}", json={"texts": [RUDE]}, headers=KEYED)
    client.post("/v1/analyze", json={"texts": [[RUDE]]}, headers=KEYED)
    client.get(f"/{KEYS[1]}")
    comity_pb2_grpc.ComityStub(channel).Tone(
        pb.TextsRequest(texts=[RUDE]), metadata=[*KEYED.items(), ("x-request-id", "the-last")]
    )
    secured.wait_for_log("the-last.*\n")
    lines = secured.log().splitlines()
    assert [line for line in lines if not line.startswith("{")] == []
    *_, last = map(json.loads, lines)
    assert (last["request_id"], last["route"], last["status"]) == ("the-last", "/v1/tone", 200)
    assert "k3y" not in secured.log()
    assert "idiot" not in secured.log()
