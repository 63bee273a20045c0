"""A real service that several keys and a webhook share. A brake keeps its queue full."""

import hmac
import json
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import httpx
import pytest

from comity.api.limits import MAX_BODY_BYTES
from comity.rpc import comity_pb2 as pb
from comity.rpc import comity_pb2_grpc
from tests.servers import PATIENCE_S, running_service, wait_until
from tests.service.holding import Brake
from tests.service.samples import DELIVERY, PLAIN, client_of, only

KEYS = {"bulk": "bulk=a:b@c", "web": "w e b==", "slow": "slow:1"}
SECRET = "webhook secret"
BULK = {"texts": ["x" * 64] * 50}
"""1,000 tokens, so the queue holds four."""


@pytest.fixture(scope="module")
def brake(tmp_path_factory):
    return Brake(tmp_path_factory.mktemp("brake"))


@pytest.fixture(scope="module", params=["false", "true"], ids=["one process", "runner apart"])
def shared_service(request, brake):
    env = {
        "COMITY_PROCESSES": request.param,
        "COMITY_API_KEYS": ",".join(KEYS.values()),
        "COMITY_API_KEY_NAMES": ",".join(KEYS),
        "COMITY_RATE_LIMITS": "slow=0.0001",
        "COMITY_GITHUB_WEBHOOK_SECRET": SECRET,
        "COMITY_WEBHOOK_DETECTORS": "toxicity",
        "COMITY_WEBHOOK_TIMEOUT_S": PATIENCE_S,
        "COMITY_THREADS": 1,
        "COMITY_MAX_QUEUE_TOKENS": 4000,
    }
    with running_service(env | brake.env | only("toxicity")) as service:
        yield service


@pytest.fixture(scope="module")
def client(shared_service):
    with client_of(shared_service) as client:
        yield client


def key(name):
    return {"authorization": f"Bearer {KEYS[name]}"}


def ask(client, name, request, padded_to=0):
    body = json.dumps(request).ljust(padded_to)
    return client.post("/v1/toxicity", content=body, headers=key(name))


def deliver(client, padded_to=0):
    body = json.dumps(DELIVERY).ljust(padded_to).encode()
    signature = "sha256=" + hmac.new(SECRET.encode(), body, "sha256").hexdigest()
    headers = {"x-github-event": "issue_comment", "x-hub-signature-256": signature}
    return client.post("/webhooks/github", content=body, headers=headers)


def test_one_keys_flood_leaves_room_for_everyone_else(shared_service, client, brake):
    def queued():
        return shared_service.metric("comity_queue_tokens")

    def over_grpc():
        with grpc.insecure_channel(shared_service.grpc_address) as channel:
            call = comity_pb2_grpc.ComityStub(channel).Toxicity
            return call(pb.TextsRequest(**BULK), metadata=[*key("web").items()])

    def accepted(function, *arguments):
        before, future = queued(), pool.submit(function, *arguments)
        wait_until(lambda: future.done() or queued() > before)
        return future

    with ThreadPoolExecutor(8) as pool, brake.holding():
        waiting = [accepted(ask, client, "bulk", BULK) for _ in range(4)]
        assert ask(client, "bulk", BULK).json()["error"]["code"] == "overloaded"
        other_keys_bulk = accepted(over_grpc)
        waiting += [accepted(ask, client, name, {"texts": [PLAIN]}) for name in ("web", "bulk")]
        delivery = accepted(deliver, client)
    assert [future.result().status_code for future in waiting] == [200] * 6
    assert len(other_keys_bulk.result().results) == 50
    assert delivery.result().json()["status"] == "queued"
    shared_service.wait_for_log(delivery.result().json()["id"])
    for name, status in (("bulk", "429"), ("web", "200"), ("webhooks", "202")):
        labels = {"key": name, "status": status}
        assert shared_service.metric("comity_key_requests_total", key("web"), **labels)
    page = client.get("/metrics", headers=key("web")).text
    assert not any(secret in page for secret in KEYS.values())


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer wrong"}])
def test_metrics_name_no_key_to_a_caller_without_one(shared_service, client, headers):
    def counted(headers, **labels):
        return shared_service.metric("comity_key_requests_total", headers, **labels)

    assert ask(client, "web", {"texts": [PLAIN]}).status_code == 200
    page = client.get("/metrics", headers=headers).text
    assert not any(f'"{name}"' in page for name in KEYS)
    assert counted(headers, key="hidden") == sum(counted(key("web"), key=name) for name in KEYS) > 0


def test_a_rate_limit_holds_for_one_key_on_every_route(shared_service, client):
    assert ask(client, "slow", {"texts": [PLAIN]}).status_code == 200
    refused = ask(client, "slow", {"texts": [PLAIN]})
    assert (refused.json()["error"]["code"], refused.headers["retry-after"]) == (
        "rate_limited",
        "1",
    )
    for path in ("/v1/moderations", "/v1alpha1/comments:analyze"):
        assert client.post(path, json={}, headers=key("slow")).status_code == 429
    with grpc.insecure_channel(shared_service.grpc_address) as channel:
        call = comity_pb2_grpc.ComityStub(channel).Toxicity
        answer = call.future(pb.TextsRequest(), metadata=[*key("slow").items()])
        assert answer.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert ask(client, "web", {"texts": [PLAIN]}).status_code == 200


@pytest.mark.parametrize("path", ["/batch", "/webhooks/github"])
def test_stalled_uploads_without_a_key_spend_only_their_own_budget(shared_service, client, path):
    url = httpx.URL(shared_service.url)
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {MAX_BODY_BYTES}\r\n\r\n"
    with ExitStack() as stack:
        uploads = []
        while not (refused := select.select(uploads, [], [], 0)[0]):
            assert len(uploads) < 9
            upload = socket.create_connection((url.host, url.port), PATIENCE_S)
            uploads.append(stack.enter_context(upload))
            with suppress(ConnectionError):
                upload.sendall(head.encode() + b" " * (MAX_BODY_BYTES - 1))
        assert refused[0].recv(12) == b"HTTP/1.1 429"
        assert ask(client, "web", {"texts": [PLAIN]}, MAX_BODY_BYTES).status_code == 200
        for size in (200_000, 2_000_000, MAX_BODY_BYTES):
            assert deliver(client, padded_to=size).is_success
