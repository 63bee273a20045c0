"""Texts, accounts and clients that several test modules use."""

import grpc
import httpx

from comity.rpc import comity_pb2, comity_pb2_grpc
from tests.servers import PATIENCE_S, free_port

RUDE = "You are a fucking idiot and your code is shit."
PLAIN = "Rename this variable and move the import to the top of the file."
POLISH = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie."
TEXTS = [RUDE, PLAIN, "", "```\nfuck = 1\n```", f"Thanks 🎉 for the patch.\n\n> quoted\n\n{RUDE}"]

THREAD = {
    "id": "7",
    "messages": [
        {"author": "ann", "text": "This adds a retry.", "created_at": "2026-01-02T10:00:00Z"},
        {"author": "ci[bot]", "text": "Coverage is 90%.", "created_at": "2026-01-02T10:01:00Z"},
        {"author": "bob", "text": RUDE, "created_at": "2026-01-02T11:00:00Z"},
    ],
}
DELIVERY = {
    "action": "created",
    "repository": {"full_name": "acme/site"},
    "sender": {"login": "ann", "type": "User"},
    "issue": {"id": 1, "number": 1},
    "comment": {
        "id": 2,
        "body": PLAIN,
        "html_url": "https://github.example/acme/site/issues/1",
        "user": {"login": "ann", "type": "User"},
    },
}


def account(login="nightly", count=30):
    events = [
        {
            "id": str(1000 + day),
            "type": "PushEvent",
            "created_at": f"2026-03-{day + 1:02}T03:00:00Z",
            "repo": {"id": 41, "name": "acme/site"},
            "payload": {"ref": "refs/heads/main"},
        }
        for day in range(count)
    ]
    return {"login": login, "events": events}


def long_text(size, seed=0):
    """Distinct plain sentences, `size` bytes in all."""
    sentences = (
        f"Step {seed + n} moves the parser into its own module. " for n in range(size // 40)
    )
    return "".join(sentences).ljust(size)[:size]


def only(runner):
    """Settings with which the gateway starts no other runner."""
    others = {"tone", "incivility", "toxicity", "bots"} - {runner}
    return {f"COMITY_{name.upper()}_URL": f"http://127.0.0.1:{free_port()}" for name in others}


def client_of(service, **options):
    return httpx.Client(base_url=service.url, timeout=PATIENCE_S, **options)


def assert_one_verdict_each(results):
    """The results for an insult, a harmless text and a text in Polish."""
    found = [(one["assessed"], one["flagged"]) for one in results]
    assert found == [(True, True), (True, False), (False, False)]
    rude, harmless, unread = (one["severity"] for one in results)
    assert 5 >= rude >= 3 and 2 > harmless >= unread == 0


def assert_answers_on_both_protocols(url, grpc_address):
    with httpx.Client(base_url=url, timeout=PATIENCE_S) as client:
        results = client.post("/v1/analyze", json={"texts": [RUDE, PLAIN]}).json()["results"]
        bots = client.post("/v1/bots", json={"accounts": [account()]}).json()["results"]
        assert client.post("/v1/threads", json={"threads": [THREAD]}).status_code == 200
        assert client.get("/playground").status_code == 200
    assert [result["toxicity"]["label"] for result in results] == ["toxic", "not_toxic"]
    assert bots[0]["type"] in ("Bot", "Human")
    with grpc.insecure_channel(grpc_address) as channel:
        request = comity_pb2.AnalyzeRequest(texts=[RUDE])
        answer = comity_pb2_grpc.ComityStub(channel).Analyze(request, timeout=PATIENCE_S)
    assert answer.results[0].toxicity.score == results[0]["toxicity"]["score"]
