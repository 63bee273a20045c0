"""Both clients against the real service."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from comity import Analyzer, AsyncClient, Client
from comity.api.accounts import BotsResponse
from comity.api.texts import Analysis
from comity.errors import BadInput
from comity.threads import ThreadsResponse
from tests.bots.histories import bot_events
from tests.service.samples import POLISH, assert_one_verdict_each

KIND, RUDE = "Thanks, this looks good to me.", "😀 You are a worthless fucking idiot."


def as_typed(kind, answer):
    """The answer, if its declared type describes every key of it."""
    assert TypeAdapter(kind).validate_python(answer) == answer
    return answer


@pytest.fixture(scope="module")
def local():
    return Analyzer(device="cpu", threads=1).analyze([KIND, RUDE, ""])


def test_a_client_and_the_analyzer_give_the_same_answer(connect, service, local):
    served = as_typed(Analysis, connect(service.url).analyze([KIND, RUDE, ""]))
    assert served["models"] == local["models"]
    for ours, theirs in zip(served["results"], local["results"], strict=True):
        assert ours["warnings"] == theirs["warnings"]
        for name in served["models"]:
            assert ours[name]["score"] == pytest.approx(theirs[name]["score"], abs=0.01)
    assert [r["toxicity"]["label"] == "toxic" for r in served["results"]] == [False, True, False]


def test_texts_and_threads_have_one_verdict(connect, service):
    client, texts = connect(service.url), [RUDE, KIND, POLISH]
    threads = [{"messages": [{"text": text}]} for text in texts]
    for answer in (client.analyze(texts), client.incivility(texts), client.threads(threads)):
        assert_one_verdict_each(answer["results"])


def test_a_language_is_detected_or_stated(connect, service):
    client, polish = connect(service.url), "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę."
    assert [r["language"] for r in client.analyze([KIND, polish])["results"]] == ["en", "pl"]
    assert client.toxicity([polish], language="en")["results"][0]["warnings"] == []
    (thread,) = client.threads([{"messages": [{"text": RUDE}]}], language="pl")["results"]
    # A stated language hides no abuse in a covered one.
    assert (thread["messages"][0]["analysis"]["language"], thread["flagged"]) == ("pl", True)
    with pytest.raises(BadInput, match="ISO 639-1"):
        client.tone([KIND], language="jp")


def test_each_detector_has_a_method_and_takes_thresholds(connect, service):
    client = connect(service.url)
    models = client.models()["models"]
    for name, label in {
        "tone": "tone_bearing",
        "incivility": "uncivil",
        "toxicity": "toxic",
    }.items():
        answer = getattr(client, name)([KIND], thresholds={name: 0})
        assert answer["models"] == {name: models[name]["version"]}
        assert answer["results"][0][name]["label"] == label
    with pytest.raises(BadInput, match=r"detectors\[0\] is unknown"):
        client.analyze([KIND], ["rudeness"])


def test_a_job_over_the_service_s_limits_succeeds(connect, service):
    results = connect(service.url).toxicity([""] * 1000 + [RUDE])["results"]
    assert [result["toxicity"]["label"] for result in results] == ["not_toxic"] * 1000 + ["toxic"]


def test_accounts_and_threads_come_back_as_typed(connect, service):
    client = connect(service.url)
    accounts = [{"login": "nightly", "events": bot_events()}, {"login": "new", "events": []}]
    results = as_typed(BotsResponse, client.bots(accounts, explain=True))["results"]
    assert [result["type"] for result in results] == ["Bot", "Unknown"]
    assert len(results[0]["features"]) == 45

    said = [("ann", KIND), ("bob", RUDE), ("helper", RUDE)]
    thread = {"messages": [{"author": author, "text": text} for author, text in said]}
    (result,) = as_typed(ThreadsResponse, client.threads([thread], bots=["helper"]))["results"]
    assert result["roles"]["reviewer"]["toxic"] == 1


def test_one_client_serves_many_threads_or_tasks(service):
    jobs = [[""] * count for count in range(8)]

    async def together():
        async with AsyncClient(service.url) as client:
            return await asyncio.gather(*map(client.tone, jobs))

    with Client(service.url) as client, ThreadPoolExecutor(8) as pool:
        answers = [*pool.map(client.tone, jobs), *asyncio.run(together())]
    assert [len(answer["results"]) for answer in answers] == [*range(8)] * 2


def test_the_manual_s_examples_run(service, capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example.replace("http://127.0.0.1:3000", service.url), {})
    kind, rude, spans, bentomls = capsys.readouterr().out.splitlines()
    assert (kind.split()[0], rude.split()[0], bentomls) == ("False", "True", "not_toxic")
    assert "idiot" in spans
