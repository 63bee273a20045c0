import json
import pickle
import select
import socket
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import pytest
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st

from comity.api import limits
from comity.api.bodies import most_values, parse_json
from comity.api.limits import MAX_BODY_BYTES, MAX_EVENTS, MAX_JSON_VALUES, MAX_TEXT_BYTES
from comity.errors import BadInput, TooLarge
from comity.rpc import messages
from comity.rpc.comity_pb2 import BotsRequest
from tests.servers import PATIENCE_S
from tests.service.samples import account

HALF = MAX_TEXT_BYTES // 2
MESSAGES = {"messages": [{"text": ""}] * 600}


def refusal(response):
    error = response.json()["error"]
    return response.status_code, error["code"], error["message"]


@pytest.mark.parametrize(
    ("route", "body", "said"),
    [
        ("analyze", {}, "texts: field required"),
        ("analyze", [], "must be a JSON object"),
        ("analyze", {"texts": "one"}, "texts: input should be a valid"),
        ("analyze", {"texts": ["a", None]}, "texts[1]: input should be a valid string"),
        ("analyze", {"texts": [], "detector": ["tone"]}, "detector: there is no such field"),
        ("analyze", {"texts": [], "detectors": ["tone", "spam"]}, "detectors[1] is unknown"),
        ("analyze", {"texts": [], "detectors": []}, "detectors is empty"),
        ("tone", {"texts": [], "thresholds": {"tone": 2}}, "thresholds.tone"),
        ("bots", {"accounts": ["a"]}, "accounts[0]: input should be an object"),
        ("bots", {"accounts": [account(), {}]}, "accounts[1].login"),
        ("bots", {"accounts": [{"login": "a", "events": [{}]}]}, "accounts[0].events[0].type"),
        ("bots", {"accounts": [{"login": "a", "events": [1] * 100_000}]}, "events[0]"),
        ("threads", {"threads": [{"messages": [{}]}]}, "threads[0].messages[0].text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_request_is_told_its_field(client, route, body, said):
    status, code, message = refusal(client.post(f"/v1/{route}", json=body))
    assert (status, code) == (400, "invalid_request")
    assert said in message


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"", "empty"),
        (b'{"texts": ["a"', "not valid JSON"),
        (b'{"texts": [NaN]}', "not valid JSON"),
        (bytes(range(256)), "UTF-8"),
        (pickle.dumps({"texts": ["a"]}), "UTF-8"),
        ('{"texts": ["é"]}'.encode("cp1252"), "UTF-8"),
        (b'{"texts": ["a", "cut \\ud83d"]}', "texts[1] has a lone surrogate"),
        (b'{"texts": ["\\ude00 cut"]}', "texts[0] has a lone surrogate"),
        (b'{"\\ud83d": "\\ud83d"}', "lone surrogate"),
        (b"[" * 500_000, "nested too deeply"),
        (b'{"texts":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("route", ["analyze", "bots", "threads"])
def test_a_malformed_body_is_told_what_is_wrong(client, route, body, said):
    status, _, message = refusal(client.post(f"/v1/{route}", content=body))
    assert status == 400
    assert said in message


def test_a_byte_order_mark_and_a_careless_content_type_are_forgiven(client):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    body = '{"texts": ["é"]}'.encode("utf-8-sig")
    assert client.post("/v1/tone", content=body, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "code", "said"),
    [
        ("analyze", {"texts": [""] * 1001}, "too_many_items", "texts has 1,001"),
        ("tone", {"texts": ["", "é" * HALF + "a"]}, "text_too_long", "texts[1] has 262,145"),
        ("toxicity", {"texts": ["a" * HALF] * 4 + ["a"]}, "request_too_large", "524,289"),
        ("bots", {"accounts": [{"login": "a"}] * 1001}, "too_many_items", "accounts"),
        (
            "bots",
            {"accounts": [{"login": "a", "events": [{}] * 62_501}] * 2},
            "too_many_items",
            "125,002 events",
        ),
        (
            "bots",
            {"accounts": [{"login": "a", "events": [{"payload": [{}] * 1_000_000}]}]},
            "too_many_items",
            "750,000 JSON values",
        ),
        ("threads", {"threads": [MESSAGES] * 2}, "too_many_items", "1,200"),
        (
            "threads",
            {"threads": [{"messages": [{"text": "a" * 300_000}]}]},
            "text_too_long",
            "threads[0].messages[0].text",
        ),
        ("analyze", {"texts": ["a" * 3 * MAX_BODY_BYTES]}, "body_too_large", "8,388,608"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_request_over_a_limit_is_told_which(client, route, body, code, said):
    status, given_code, message = refusal(client.post(f"/v1/{route}", json=body))
    assert (status, given_code) == (413, code)
    assert said in message


def test_a_body_of_the_smallest_real_events_is_within_the_other_limits():
    event = b'{"type":"PushEvent","created_at":"2026-01-31T12:00:00Z","repo":{"name":"a/b"}},'
    count = MAX_BODY_BYTES // len(event)
    assert count <= MAX_EVENTS
    assert count * most_values(event) <= MAX_JSON_VALUES


@pytest.mark.parametrize(
    ("events", "said"),
    [([None] * 1001, "1,001 events"), ([{"payload": [None] * 2001}], "2,000 JSON values")],
    ids=["events", "values"],
)
def test_grpc_counts_events_and_values_too(monkeypatch, events, said):
    monkeypatch.setattr(limits, "MAX_EVENTS", 1000)
    monkeypatch.setattr(messages, "check_items", partial(messages.check_items, limit=2000))
    request = ParseDict({"accounts": [{"login": "a", "events": events}]}, BotsRequest())
    with pytest.raises(TooLarge, match=said):
        messages.parse_request(BotsRequest, request.SerializeToString())


def test_a_body_at_the_limit_is_read(client):
    body = b'{"texts": ["a"]}'.ljust(MAX_BODY_BYTES)
    assert client.post("/v1/tone", content=body).status_code == 200


@pytest.mark.parametrize(
    ("path", "status"), [("/v1/analyze", 413), ("/v1/moderations", 413), ("/nowhere", 404)]
)
def test_an_endless_body_is_refused_and_cut_off(service, path, status):
    address = urlsplit(service.url)
    chunk = b"10000\r\n" + b" " * 0x10000 + b"\r\n"
    with socket.create_connection((address.hostname, address.port), PATIENCE_S) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        connection.sendall(head.encode())
        for _ in range(2000):
            if select.select([connection], [], [], 0)[0]:
                break
            connection.sendall(chunk)
        answer = b""
        with suppress(ConnectionError):
            while received := connection.recv(4096):
                answer += received
    assert answer.startswith(b"HTTP/1.1 %d" % status)
    assert b"connection: close" in answer


def test_wrong_paths_and_methods_get_the_same_error_body(client):
    assert refusal(client.post("/v1/analyse", json={}))[:2] == (404, "not_found")
    assert refusal(client.get("/readyz?runners=maybe"))[0] == 400
    wrong_method = client.get("/v1/analyze")
    assert (refusal(wrong_method)[0], wrong_method.headers["allow"]) == (405, "POST")


@given(st.binary() | st.text(st.characters(codec=None)).map(lambda t: json.dumps([t]).encode()))
def test_any_bytes_are_parsed_as_python_does_or_refused_in_words_that_can_be_sent(body):
    try:
        parsed = parse_json(body)
    except BadInput as error:
        assert error.message.encode()
    else:
        assert parsed == json.loads(body)
