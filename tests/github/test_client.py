"""The GitHub client against a server on loopback that can answer anything."""

import asyncio
import gzip
import socket
import time
import tracemalloc
from email.utils import formatdate

import pytest

from comity.errors import BadInput
from comity.github import GitHubClient, GitHubError, NotFound, RateLimited, client, read_settings
from comity.github.bodies import MAX_BYTES
from tests.loopback import Loopback, Reply


@pytest.fixture
def github(monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv("COMITY_GITHUB_API_URL", server.url)
        yield server


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(client, "_RETRY_SECONDS", 0)


def using(scenario, on_wait=None, **settings):
    async def main():
        async with GitHubClient(read_settings(**settings), on_wait=on_wait) as api:
            return await scenario(api)

    return asyncio.run(main())


def get(path="/thing", **settings):
    return using(lambda api: api.get(path), **settings)


async def pages(api, **options):
    return [page async for page in api.pages("/things", **options)]


async def refusal(awaitable):
    with pytest.raises(GitHubError) as raised:
        await awaitable
    return raised.value


def test_the_token_is_sent_only_when_there_is_one(github, monkeypatch):
    github.serve("/thing", {"a": 1})
    assert get() == {"a": 1}
    monkeypatch.setenv("COMITY_GITHUB_TOKEN", "made-up\n")
    get()
    assert [r.headers.get("authorization") for r in github.requests] == [None, "Bearer made-up"]


def test_an_enterprise_address_keeps_its_path(github):
    github.serve("/api/v3/thing", {"a": 1})
    assert get(api_url=f"{github.url}/api/v3/") == {"a": 1}


def test_short_pages_do_not_end_a_listing(github):
    github.serve("/things", list(range(7)))
    github.page_size = 3
    assert using(pages) == [[0, 1, 2], [3, 4, 5], [6]]
    assert github.requests[0].query == {"per_page": "100"}


def test_no_page_is_fetched_beyond_the_limit(github):
    github.serve("/things", list(range(350)))
    assert len(using(lambda api: pages(api, max_pages=2))) == len(github.requests) == 2


def test_a_refusal_to_page_further_is_the_end_but_not_on_the_first_page(github):
    github.serve("/things", list(range(150)))
    capped = Reply(422, {"message": "pagination is limited for this resource"})
    for reply in (None, capped, capped):
        github.interrupt("/things", reply)
    assert using(pages) == [list(range(100))]
    assert using(lambda api: refusal(pages(api))).github_status == 422


def test_a_page_that_links_to_itself_ends_the_listing(github):
    link = {"Link": f'<{github.url}/things?per_page=100>; rel="next"'}
    github.interrupt("/things", Reply(200, [1], link), times=5)
    assert using(pages) == [[1]]


def test_links_and_redirects_never_lead_to_another_server(github):
    github.serve("/things", list(range(101)))
    with Loopback() as other:
        link = f'<{other.url}/things?per_page=100&page=2>; rel="next"'
        github.interrupt("/things", Reply(200, [0], {"Link": link}))
        github.interrupt("/thing", Reply(302, {}, {"Location": f"{other.url}/thing"}))
        assert using(pages) == [[0], [100]]
        with pytest.raises(GitHubError, match="302"):
            get()
        assert other.requests == []


def test_a_move_within_github_is_followed_but_a_post_never_turns_into_a_get(github):
    github.serve("/new", {"a": 1})
    github.interrupt("/thing", Reply(301, {}, {"Location": f"{github.url}/new"}), times=2)
    assert get() == {"a": 1}
    assert using(lambda api: refusal(api.post("/thing", {}))).github_status == 301


def test_an_etag_spares_an_unchanged_answer_and_a_changed_one_is_seen(github):
    async def scenario(api):
        github.serve("/things", list(range(150)))
        first, second = await pages(api), await pages(api)
        github.serve("/things", [7])
        return first, second, await pages(api)

    first, second, third = using(scenario)
    assert first == second and len(first) == 2 and third == [[7]]
    tags = [request.headers.get("if-none-match") for request in github.requests]
    assert tags[:2] == [None, None] and None not in tags[2:] and tags[2] != tags[3]


def test_a_listing_can_grow_after_an_unchanged_page(github):
    async def scenario(api):
        github.serve("/things", list(range(100)))
        await pages(api)
        github.serve("/things", list(range(101)))
        return await pages(api)

    assert using(scenario) == [list(range(100)), [100]]


def test_nothing_is_asked_again_within_the_poll_interval(github):
    async def scenario(api):
        return [await api.get("/thing") for _ in range(3)]

    github.serve("/thing", {"a": 1})
    github.headers["X-Poll-Interval"] = "600"
    assert using(scenario) == [{"a": 1}] * 3
    assert len(github.requests) == 1


def test_an_answer_larger_than_the_cache_is_still_returned(github, monkeypatch):
    monkeypatch.setattr(client, "_CACHE_BYTES", 10)
    github.serve("/thing", {"a": 1})
    assert get() == {"a": 1}


def test_server_errors_are_tried_three_times(github):
    github.serve("/thing", {"a": 1})
    github.interrupt("/thing", Reply(502, b"<html>"), times=5)
    with pytest.raises(GitHubError, match="502 for /thing"):
        get()
    assert len(github.requests) == 3
    assert get() == {"a": 1}


def test_a_post_is_repeated_after_a_rate_limit_but_not_after_a_server_error(github):
    github.serve("/thing", {"done": True}, method="POST")
    github.interrupt("/thing", Reply(500))
    github.interrupt("/thing", Reply(429, {}, {"Retry-After": "0"}))
    assert using(lambda api: refusal(api.post("/thing", [1]))).github_status == 500
    assert using(lambda api: api.post("/thing", [2])) == {"done": True}
    assert [request.body for request in github.requests] == [[1], [2], [2]]


@pytest.mark.parametrize(
    ("reply", "kind", "code", "words"),
    [
        (Reply(404), NotFound, "github_not_found", "no /thing"),
        (Reply(401), GitHubError, "github_unauthenticated", "COMITY_GITHUB_TOKEN"),
        (Reply(403, {"message": "Go\x1b away"}), GitHubError, "github_unavailable", "Go away"),
        (Reply(200, b"<html>"), GitHubError, "github_unavailable", "COMITY_GITHUB_API_URL"),
    ],
)
def test_a_lasting_failure_is_named_and_not_repeated(github, reply, kind, code, words):
    github.interrupt("/thing", reply)
    error = using(lambda api: refusal(api.get("/thing")), token="made-up")
    assert (type(error), error.code, len(github.requests)) == (kind, code, 1)
    assert words in error.message and "made-up" not in error.message


def test_a_silent_server_times_out(github):
    github.interrupt("/thing", Reply(hang=True))
    with pytest.raises(GitHubError, match=r"within 0\.1 s"):
        get(timeout_s=0.1)


def test_a_refused_connection_is_an_error():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(GitHubError, match="cannot reach GitHub"):
            get(api_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")


def spent_quota(seconds, clock=0):
    now = int(time.time()) + clock
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(now + seconds)}
    return reset | {"Date": formatdate(now, usegmt=True)}


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Reply(429, {}, {"Retry-After": "500"}), 500),
        (Reply(403, {}, {"Retry-After": "500", **spent_quota(2000)}), 500),
        (Reply(403, {}, spent_quota(2000)), 2000),
        (Reply(403, {}, spent_quota(2000, clock=-9000)), 2000),
        (Reply(403, {"message": "You have exceeded a secondary rate limit"}), 60),
        (Reply(429, b"", {"Retry-After": "soon"}), 60),
    ],
)
def test_a_long_rate_limit_holds_back_every_request(github, reply, seconds):
    async def scenario(api):
        return [await refusal(api.get(path)) for path in ("/thing", "/other")]

    github.interrupt("/thing", reply)
    for error in using(scenario):
        assert isinstance(error, RateLimited) and "COMITY_GITHUB_TOKEN" in error.message
        assert seconds - 30 < error.retry_after_seconds <= seconds
    assert len(github.requests) == 1


def test_the_last_request_of_a_quota_succeeds_and_the_next_is_not_sent(github):
    async def scenario(api):
        return await api.get("/thing"), await refusal(api.get("/other"))

    github.interrupt("/thing", Reply(200, {"a": 1}, spent_quota(2000)))
    answer, error = using(scenario)
    assert (answer, type(error), len(github.requests)) == ({"a": 1}, RateLimited, 1)


def test_a_short_rate_limit_is_waited_out(github):
    github.serve("/thing", {"a": 1})
    github.interrupt("/thing", Reply(429, {}, {"Retry-After": "1"}))
    waits, start = [], time.monotonic()
    assert get(on_wait=waits.append) == {"a": 1}
    assert time.monotonic() - start >= 1 and waits


def test_an_endless_rate_limit_is_given_up(github):
    github.interrupt("/thing", Reply(429, {}, {"Retry-After": "0"}), times=9)
    with pytest.raises(RateLimited):
        get()
    assert len(github.requests) == 3


@pytest.mark.parametrize(
    ("name", "value"),
    [("API_URL", "github"), ("TOKEN", "sé\ncret"), ("TIMEOUT_S", "0"), ("CONCURRENCY", "x")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"COMITY_GITHUB_{name}", value)
    with pytest.raises(BadInput, match=f"^setting COMITY_GITHUB_{name}: ") as raised:
        read_settings()
    assert "cret" not in raised.value.message


def test_a_compressed_answer_is_read(github):
    github.interrupt("/thing", Reply(200, gzip.compress(b"[[1]]"), {"Content-Encoding": "gzip"}))
    assert get() == [[1]]


@pytest.mark.parametrize(
    ("status", "piece", "times", "cause"),
    [
        (200, b"[", 100_000, "nested too deeply"),
        (200, b"[" * 300 + b"]" * 300, 1, "nested too deeply"),
        (403, b"[", 100_000, "answered 403"),
        (200, b"{},", 600_000, "over 1,000,000 values"),
        (200, b" ", MAX_BYTES + 1, "limit of 16 MiB"),
    ],
    ids=["endless", "deep", "endless error", "many values", "large"],
)
def test_an_answer_past_a_limit_is_an_error(github, status, piece, times, cause):
    github.interrupt("/thing", Reply(status, piece * times))
    with pytest.raises(GitHubError, match=cause):
        get()


def test_a_compressed_answer_is_refused_before_it_is_unpacked(github):
    packed = gzip.compress(bytes(6 * MAX_BYTES), compresslevel=1)
    github.interrupt("/thing", Reply(200, packed, {"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        with pytest.raises(GitHubError, match="limit of 16 MiB"):
            get()
        assert tracemalloc.get_traced_memory()[1] < 4 * MAX_BYTES
    finally:
        tracemalloc.stop()
