import json
from itertools import repeat
from math import inf

import pytest

from comity.loadtest import generator
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import (
    CONNECTION_FAILED,
    INVALID,
    NOT_SENT,
    OK,
    TIMEOUT,
    Request,
    Target,
)
from tests.loadtest.stand_ins import FRAMINGS, http_stand_in
from tests.servers import free_port

REQUEST = Request("/v1/analyze", b"{}")


def outcomes(url, requests, callers=1, timeout_s=120):
    samples = Generator(Target(url, timeout_s=timeout_s), requests).closed_loop(callers, inf)
    return [sample.outcome for sample in samples]


@pytest.mark.parametrize("framing", FRAMINGS)
def test_callers_read_whole_responses_and_keep_their_statuses(framing):
    requests = [Request("/", b"%d" % n) for n in range(12)]
    large = json.dumps({"results": ["x" * 500_000]}).encode()
    with http_stand_in(statuses=(200, 429, 504), contents=(large,), framing=framing) as server:
        found = outcomes(server.url, requests, callers=3)
    assert sorted(found) == ["429"] * 4 + ["504"] * 4 + [OK] * 4
    assert sorted(map(int, server.bodies)) == list(range(12))


def test_only_the_routes_json_is_a_success():
    wrong = (b"<html>", b"", b"{}", b"[]", b"null", b'"results"', b'{"results": null}', b"\xff")
    wrong += (b'{"results": [', b"[" * 100_000)
    with http_stand_in(contents=wrong) as server:
        assert outcomes(server.url, [REQUEST] * len(wrong)) == [INVALID] * len(wrong)


def test_a_service_can_stand_behind_a_path():
    with http_stand_in() as server:
        assert outcomes(f"{server.url}/my tools/", [REQUEST]) == [OK]
    assert server.paths == {"/my%20tools/v1/analyze"}


def test_arrivals_keep_their_schedule_however_slow_the_responses():
    with http_stand_in(hold_for=11) as server:
        samples = Generator(Target(server.url), repeat(REQUEST)).open_loop(100, 0.12)
    expected = [n / 100 for n in range(12)]
    assert sorted(sample.due_s for sample in samples) == pytest.approx(expected, abs=1e-6)
    assert server.most_at_once >= 11


def test_requests_without_a_response_are_counted():
    closed = f"http://127.0.0.1:{free_port()}"
    assert outcomes(closed, [REQUEST] * 3, callers=2) == [CONNECTION_FAILED] * 3
    with http_stand_in(framing="not HTTP") as server:
        assert outcomes(server.url, [REQUEST] * 2) == [CONNECTION_FAILED] * 2
    with http_stand_in(delay_s=30) as server:
        outcomes(server.url, [REQUEST])
        assert outcomes(server.url, [REQUEST] * 3, timeout_s=0.05) == [TIMEOUT] * 3


def test_requests_beyond_the_limit_in_flight_are_not_sent(monkeypatch):
    monkeypatch.setattr(generator, "MAX_IN_FLIGHT", 2)
    with http_stand_in(delay_s=30) as server:
        outcomes(server.url, [REQUEST])
        target = Target(server.url, timeout_s=1)
        # All five are due before the loop can run a timer.
        samples = Generator(target, repeat(REQUEST)).open_loop(5e9, 1e-9)
    assert [sample.outcome for sample in samples] == [NOT_SENT] * 3 + [TIMEOUT] * 2
