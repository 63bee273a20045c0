import asyncio
import random

import aiohttp
import grpc
import pytest

from comity.api.accounts import Account, BotOptions
from comity.api.detectors import DETECTORS
from comity.api.limits import MAX_ITEMS, MAX_REQUEST_TEXT_BYTES, MAX_TEXT_BYTES
from comity.bots.classifier import BotClassifier
from comity.detectors.analyzer import Analyzer
from comity.rpc import comity_pb2, comity_pb2_grpc
from tests.service.samples import PLAIN, POLISH, RUDE, TEXTS, THREAD, account


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(threads=1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"detectors": list(DETECTORS)},
        {"detectors": ["incivility"], "tone_step": False},
        {"thresholds": {"toxicity": 1, "tone_step": 0}},
    ],
)
def test_analyze_answers_as_the_library_does(client, analyzer, options):
    response = client.post("/v1/analyze", json={"texts": TEXTS, **options})
    assert response.json() == analyzer.analyze(TEXTS, **options)


@pytest.mark.parametrize("detector", ["tone", "incivility", "toxicity"])
def test_a_single_route_asks_its_runner_alone(service, client, analyzer, detector):
    before = service.metric("comity_items_total")
    response = client.post(f"/v1/{detector}", json={"texts": TEXTS})
    assert response.json() == analyzer.analyze(TEXTS, [detector], tone_step=False)
    assert service.metric("comity_items_total") - before == len(TEXTS)


def test_no_texts_give_no_results(client):
    assert client.post("/v1/analyze", json={"texts": []}).json()["results"] == []


def test_64_callers_making_2000_requests_each_get_their_own_results_in_order(service, analyzer):
    words = ["idiot", "thanks", "wrong", "rebase", "stupid", "nice", "crap", "fixed"]
    texts = [f"{first.title()}, {second}." for first in words for second in words]
    alone = {text: analyzer.analyze([text], ["toxicity"])["results"][0] for text in texts}
    assert len({result["toxicity"]["score"] for result in alone.values()}) > 20
    rng = random.Random(0)
    requests = [rng.sample(texts, rng.randint(1, 3)) for _ in range(2000)]

    async def grpc_caller(stub):
        while requests:
            batch = requests.pop()
            answer = await stub.Toxicity(comity_pb2.TextsRequest(texts=batch))
            assert list(answer.results) == [comity_pb2.TextResult(**alone[text]) for text in batch]

    async def http_caller(session):
        while requests:
            batch = requests.pop()
            async with session.post("/v1/toxicity", json={"texts": batch}) as response:
                assert (await response.json())["results"] == [alone[text] for text in batch]

    async def run():
        async with (
            aiohttp.ClientSession(service.url, raise_for_status=True) as session,
            grpc.aio.insecure_channel(service.grpc_address) as channel,
        ):
            callers = [(http_caller, session), (grpc_caller, comity_pb2_grpc.ComityStub(channel))]
            await asyncio.gather(*(caller(client) for caller, client in callers * 32))

    before = service.metric("comity_batch_size_count", runner="toxicity")
    asyncio.run(run())
    assert service.metric("comity_batch_size_count", runner="toxicity") - before < 2000


def test_a_request_at_every_limit_succeeds_and_is_read_to_its_end(client):
    longest = "```\n" + "x = 1\n" * 40_000 + "```\n"
    longest = longest.ljust(MAX_TEXT_BYTES - len(RUDE), "\n") + RUDE
    others = [""] * (MAX_ITEMS - 2)
    texts = [longest, *others, "Fine.".ljust(MAX_REQUEST_TEXT_BYTES - MAX_TEXT_BYTES)]
    results = client.post("/v1/toxicity", json={"texts": texts}).json()["results"]
    assert [r["toxicity"]["label"] for r in results] == ["toxic"] + ["not_toxic"] * 999
    assert results[0]["toxicity"]["spans"][0]["start"] >= MAX_TEXT_BYTES - len(RUDE)


def test_accounts_are_classified_as_the_library_does(client):
    accounts = [account(), account("quiet", 2)]
    expected = BotClassifier().classify_offline(
        [Account(**given) for given in accounts], BotOptions(explain=True)
    )
    assert client.post("/v1/bots", json={"accounts": accounts, "explain": True}).json() == expected


def test_an_account_that_github_cannot_answer_for_gets_an_error_of_its_own(client):
    response = client.post("/v1/bots", json={"accounts": [{"login": "anyone"}, account()]})
    looked_up, supplied = response.json()["results"]
    assert (looked_up["type"], looked_up["error"]["code"]) == (None, "github_unavailable")
    assert supplied["type"] in ("Bot", "Human")


def test_a_thread_is_assessed(client):
    (result,) = client.post("/v1/threads", json={"threads": [THREAD]}).json()["results"]
    assert (result["id"], result["first_flagged"]) == ("7", 2)
    assert result["constructive"]["label"] == "not_constructive"


def test_models_lists_what_the_answers_name(client):
    models = client.get("/v1/models").json()["models"]
    named = client.post("/v1/analyze", json={"texts": [PLAIN]}).json()["models"]
    assert {name: models[name]["version"] for name in named} == named
    assert set(models["tone"]["thresholds"]) == {"tone", "tone_step"}
    assert models["bots"]["device"] == "cpu"


def test_health(client):
    assert client.get("/livez").status_code == client.head("/readyz").status_code == 200
    assert all(client.get("/readyz").json()["runners"].values())


def test_metrics_count_requests_and_labels_but_not_callers_paths(service, client):
    def counts():
        return (
            service.metric("comity_requests_total", route="/v1/toxicity", status="200"),
            service.metric("comity_labels_total", detector="toxicity", label="toxic"),
            service.metric("comity_labels_total", detector="toxicity", label="not_toxic"),
            service.metric("comity_labels_total", detector="toxicity", label="not_assessed"),
            service.metric("comity_requests_total", route="other", status="404"),
        )

    before = counts()
    client.post("/v1/toxicity", json={"texts": [RUDE, RUDE, PLAIN, POLISH]})
    client.get("/private-path")
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 2, 1, 1, 1]
    assert "private-path" not in client.get("/metrics").text


def test_a_request_id_is_kept_if_plain_and_replaced_if_not(client):
    def answered(given):
        return client.get("/v1/models", headers={"x-request-id": given}).headers["x-request-id"]

    assert answered("job-7.a") == "job-7.a"
    assert answered('x" level=error').isalnum()
