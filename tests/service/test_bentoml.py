"""BentoML's own tools, against both commands. These also guard the private interfaces in use."""

import asyncio
import json
import os
import pickle
import re
from collections import Counter
from urllib.request import url2pathname

import aiohttp
import bentoml
import httpx
import pytest
from bentoml.exceptions import BentoMLException

from tests.servers import PATIENCE_S, free_port, running_service, wait_until
from tests.service.bento import CHECKOUT, bentoml_serve, workers_of
from tests.service.samples import PLAIN, RUDE, TEXTS, THREAD, account

KEYS = {"COMITY_API_KEYS": "k3y"}
IMPATIENT = "from comity.serving import remote; remote._LOST_AFTER_S = 1"
CALLS = {
    "analyze": {"texts": TEXTS, "detectors": ["toxicity", "tone"], "thresholds": {"tone": 0.4}},
    "tone": {"texts": TEXTS},
    "incivility": {"texts": TEXTS},
    "toxicity": {"texts": TEXTS},
    "bots": {"accounts": [account()], "explain": True},
    "threads": {"threads": [THREAD]},
    "models": {},
}


@pytest.fixture(scope="module")
def five_processes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient")
    (folder / "sitecustomize.py").write_text(IMPATIENT)
    path = os.pathsep.join([str(folder), str(CHECKOUT)])
    with bentoml_serve({**KEYS, "PYTHONPATH": path}) as service:
        yield service


@pytest.fixture(scope="module")
def one_process():
    with running_service(KEYS) as service:
        yield service


@pytest.fixture(params=["one_process", "five_processes"])
def keyed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def expected(client):
    return {name: client.post(f"/v1/{name}", json=fields).json() for name, fields in CALLS.items()}


def test_the_sync_client_gets_every_answer_whole(keyed, expected):
    with bentoml.SyncHTTPClient(keyed.url, token="k3y", timeout=PATIENCE_S) as client:
        assert {name: getattr(client, name)(**CALLS[name]) for name in CALLS} == expected


@pytest.mark.anyio
async def test_the_async_client_gets_every_answer_whole(keyed, expected):
    async with bentoml.AsyncHTTPClient(keyed.url, token="k3y", timeout=PATIENCE_S) as client:
        assert {name: await getattr(client, name)(**CALLS[name]) for name in CALLS} == expected


def test_a_client_without_the_key_is_refused(keyed):
    client = bentoml.SyncHTTPClient(keyed.url, timeout=PATIENCE_S)
    with client, pytest.raises(BentoMLException, match="unauthenticated"):
        client.tone(texts=[PLAIN])


def test_64_callers_making_2000_requests_see_no_failure(five_processes):
    statuses, numbers = Counter(), iter(range(2000))

    async def caller(session):
        for number in numbers:
            body = {"texts": [PLAIN if number % 10 else RUDE]}
            async with session.post("/v1/analyze", json=body) as response:
                await response.read()
                statuses[response.status] += 1

    async def load():
        headers = {"authorization": "Bearer k3y"}
        async with aiohttp.ClientSession(five_processes.url, headers=headers) as session:
            await asyncio.gather(*(caller(session) for _ in range(64)))

    asyncio.run(load())
    assert statuses == {200: 2000}


def runner_urls(service):
    urls = json.loads(workers_of(service)["comity"].environ()["BENTOML_RUNNER_MAP"])
    return {name: url for name, url in urls.items() if name != "comity"}


def runner_key(service):
    return workers_of(service)["comity"].environ()["COMITY_RUNNER_KEY"]


def test_no_runner_accepts_pickle_or_a_stranger(five_processes):
    urls, body = runner_urls(five_processes), pickle.dumps({"items": [], "calls": []})
    assert len(urls) == 4
    for url in urls.values():
        transport = httpx.HTTPTransport(uds=url2pathname(url.removeprefix("file://")))
        with httpx.Client(transport=transport, base_url="http://a", timeout=PATIENCE_S) as client:
            for key in ("wrong", "k3y"):
                client.headers["authorization"] = f"Bearer {key}"
                assert client.post("/v1/score", json={"items": []}).status_code == 401
            client.headers["authorization"] = f"Bearer {runner_key(five_processes)}"
            statuses = [
                client.post(path, content=body, headers={"content-type": kind}).status_code
                for path in ("/v1/score", "/v1/calls")
                for kind in ("application/vnd.bentoml+pickle", "application/json")
            ]
        assert statuses == [415, 400, 415, 400]


def test_a_runner_answers_its_declared_api(five_processes):
    url = runner_urls(five_processes)["comity-toxicity"]
    with bentoml.SyncHTTPClient(
        url, token=runner_key(five_processes), timeout=PATIENCE_S
    ) as client:
        rude, plain = client.score(items=[RUDE, PLAIN])["results"]
    assert rude["scores"]["toxic"] > plain["scores"]["toxic"]


def test_bentoml_starts_no_runner_that_has_a_url():
    elsewhere = f"http://127.0.0.1:{free_port()}"
    env = {f"COMITY_{name}_URL": elsewhere for name in ("TONE", "INCIVILITY", "TOXICITY")}
    with bentoml_serve(env) as service:
        assert set(workers_of(service)) == {"comity", "comity-bots"}


def test_a_frozen_runner_fails_liveness(five_processes):
    def liveness():
        return httpx.get(f"{five_processes.url}/livez", timeout=PATIENCE_S).status_code

    runner = workers_of(five_processes)["comity-bots"]
    assert liveness() == 200
    runner.suspend()
    try:
        wait_until(lambda: liveness() == 503)
    finally:
        runner.resume()
    wait_until(lambda: liveness() == 200)


def test_bentomls_private_interfaces_are_used_in_one_file():
    private = re.compile(r"bentoml\._|_bentoml_(impl|sdk)|bento_service")
    sources = [*CHECKOUT.glob("comity/**/*.py"), *CHECKOUT.glob("runners/*.py")]
    found = {path.name for path in sources if private.search(path.read_text())}
    assert found == {"bentoml_internals.py"}
