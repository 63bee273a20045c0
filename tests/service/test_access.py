"""No port scores for strangers unless its operator asks for that."""

import hmac
import os

import grpc
import pytest

from comity.errors import BadInput
from comity.hosting import preflight
from comity.serving.settings import Settings
from tests.servers import free_port, running_service, wait_until
from tests.service.bento import BENTOML, CHECKOUT
from tests.service.declared import OPERATIONS
from tests.service.samples import PLAIN, account, client_of, only

WEBHOOKS = {"COMITY_GITHUB_WEBHOOK_SECRET": "s3cret"}
BOTS = {"accounts": [account()]}
# Tests listen only on loopback, so the service is told that 127.0.0.2 is a public address.
SECOND_ADDRESS_IS_PUBLIC = """
import ipaddress
ipaddress.IPv4Address.is_loopback = property(lambda address: str(address) == "127.0.0.1")
"""


@pytest.fixture
def exposed(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SECOND_ADDRESS_IS_PUBLIC)
    path = os.pathsep.join([str(tmp_path), str(CHECKOUT)])
    return {"PYTHONPATH": path, "XDG_DATA_HOME": tmp_path, **only("bots")}


def assert_closed_over_http(service):
    others = ["/v1/moderations", "/v1alpha1/comments:analyze?key=any"]
    with client_of(service, headers={"authorization": "Bearer any"}) as client:
        for operation in OPERATIONS:
            refusal = client.post(operation.path, json={})
            assert (refusal.status_code, refusal.json()["error"]["code"]) == (
                401,
                "unauthenticated",
            )
        assert client.post(others[0], json={"input": PLAIN}).status_code == 401
        refusal = client.post(others[1], json={"comment": {"text": PLAIN}})
        assert "API key not valid" in refusal.text
        for path in ("/livez", "/readyz?runners=false", "/metrics"):
            assert client.get(path).status_code == 200
    assert "scoring=closed" in service.log()


@pytest.mark.parametrize(
    ("env", "reason"),
    [({"COMITY_HOST": "127.0.0.2"}, "other hosts can reach it"), (WEBHOOKS, "it takes webhooks")],
    ids=["off loopback", "webhooks"],
)
def test_a_reachable_service_without_keys_scores_for_nobody(exposed, env, reason):
    with running_service(exposed | env) as service:
        assert_closed_over_http(service)
        with grpc.insecure_channel(service.grpc_address) as channel:
            for operation in OPERATIONS:
                call = channel.unary_unary(f"/comity.v1.Comity/{operation.name}").future(b"")
                assert call.code() == grpc.StatusCode.UNAUTHENTICATED
        assert f"scoring is closed, because {reason}" in service.log()
        if env is WEBHOOKS:
            signature = "sha256=" + hmac.new(b"s3cret", b"{}", "sha256").hexdigest()
            headers = {"x-github-event": "ping", "x-hub-signature-256": signature}
            with client_of(service, headers=headers) as client:
                assert client.post("/webhooks/github", content=b"{}").is_success


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:3000", 200), ("[::1]", 200), ("forum.example", 401), ("127.0.0.1.example", 401)],
)
def test_an_open_service_scores_only_under_a_loopback_name(service, host, status):
    with client_of(service, headers={"host": host}) as client:
        assert client.post("/v1/bots", json=BOTS).status_code == status
        assert client.post("/v1/moderations", json={"input": PLAIN}).status_code == status
        assert client.get("/readyz").status_code == 200


def test_bentomls_own_host_option_closes_it_too(exposed):
    env = exposed | {"COMITY_PROCESSES": "false"}
    command = (*BENTOML, "serve", "--host", "127.0.0.2", "--port", str(free_port()))
    with running_service(env, command=command, cwd=CHECKOUT) as service:
        assert_closed_over_http(service)


def test_no_auth_opens_it_and_says_so(exposed):
    with running_service(exposed | WEBHOOKS, ["--host", "127.0.0.2", "--no-auth"]) as service:
        with client_of(service, headers={"host": "comity.example"}) as client:
            assert client.post("/v1/bots", json=BOTS).status_code == 200
        assert "--no-auth: anyone who can reach" in service.log()
        assert "scoring=open" in service.log()


def test_a_runner_answers_only_its_gateway_and_no_auth_removes_no_api_key():
    keys = {"COMITY_API_KEYS": "caller", "COMITY_RUNNER_KEY": "new,old"}
    with running_service(keys, ["--runner", "bots"]) as runner:
        with client_of(runner) as client:
            for headers in ({}, {"authorization": "Bearer caller"}):
                for path in ("/v1/score", "/v1/calls", "/metrics"):
                    assert client.post(path, json={}, headers=headers).status_code == 401
                assert client.get("/v1/info", headers=headers).status_code == 401
            for path in ("/livez", "/readyz", "/metrics"):
                assert client.get(path).status_code == 200
        env = {**keys, **only("bots"), "COMITY_BOTS_URL": runner.url, "COMITY_RUNNER_KEY": "old"}
        with running_service(env, ["--no-auth"]) as gateway, client_of(gateway) as client:
            wait_until(lambda: gateway.metric("comity_runner_up", runner="bots"))
            assert client.post("/v1/bots", json=BOTS).status_code == 401
            keyed = {"authorization": "Bearer caller"}
            assert client.post("/v1/bots", json=BOTS, headers=keyed).status_code == 200


def test_no_auth_lets_a_gateway_without_the_key_reach_a_runner():
    env = {"COMITY_RUNNER_KEY": "k3y", "COMITY_NO_AUTH": "true"}
    with running_service(env, ["--runner", "bots"]) as runner, client_of(runner) as client:
        assert client.post("/v1/score", json={"items": [BOTS]}).status_code == 200


@pytest.mark.parametrize(("public", "keys"), [(True, ()), (False, "caller")])
def test_a_runner_that_would_serve_strangers_does_not_start(monkeypatch, public, keys):
    preflight.check_listening(Settings(runner="tone"))
    monkeypatch.setattr(preflight, "is_public_host", lambda _: public)
    with pytest.raises(BadInput, match="COMITY_RUNNER_KEY"):
        preflight.check_listening(Settings(runner="tone", api_keys=keys))
    for opened in ({"runner_key": "k3y"}, {"no_auth": True}):
        preflight.check_listening(Settings(runner="tone", api_keys=keys, **opened))
