"""What a connection does before a request reaches the application."""

import asyncio
import json
import socket
from contextlib import ExitStack, asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
import uvicorn

from comity.hosting import http_server
from comity.http.body import Traffic
from comity.http.exchange import Exchange
from tests.service.gated import until

pytestmark = pytest.mark.anyio

POST = b"POST /echo HTTP/1.1\r\nHost: localhost\r\n"
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
LAST = POST + b"Connection: close\r\nContent-Length: 4\r\n\r\nlast"


async def echo(scope, receive, send):
    async def answer():
        await exchange.reply(200, await exchange.body())

    exchange = Exchange(scope, receive, send, Traffic())
    await exchange.run(answer())


@asynccontextmanager
async def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(app, http=http_server.Connection, lifespan="off", log_config=None)
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()
        finally:
            server.should_exit = True
            await serving


async def answer_to(*packets):
    """All that the server sends until it closes the connection."""
    loop, answer = asyncio.get_running_loop(), b""
    async with listening(echo) as address, asyncio.timeout(60):
        with socket.create_connection(address) as connection:
            connection.setblocking(False)
            with suppress(ConnectionError):
                for packet in packets:
                    await loop.sock_sendall(connection, packet)
                    await asyncio.sleep(0.01)
            with suppress(ConnectionError):
                while received := await loop.sock_recv(connection, 65536):
                    answer += received
    return answer


@pytest.mark.parametrize(
    "packets",
    [
        [POST + OFFER + b"Content-Length: 5\r\n\r\nfirst" + LAST],
        [POST, OFFER + b"Content-Length: 5\r\n\r\n", b"fir", b"st", LAST],
        [POST + OFFER + b"Transfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n0\r\n\r\n", LAST],
    ],
    ids=["at once", "in parts", "chunked"],
)
async def test_an_offer_of_http_2_is_declined_and_its_body_is_read(packets):
    answers = (await answer_to(*packets)).split(b"HTTP/1.1 200 OK")
    assert [answer.partition(b"\r\n\r\n")[2] for answer in answers] == [b"", b"first", b"last"]


@pytest.mark.parametrize(
    ("packets", "status", "code"),
    [
        ([b"GET /", *[b"a" * 30_000] * 20], 431, "headers_too_large"),
        ([POST, *[b"Name: value\r\n" * 2000] * 20], 431, "headers_too_large"),
        ([bytes(range(256))], 400, "invalid_request"),
        ([b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"], 400, "invalid_request"),
        ([b"CONNECT test:80 HTTP/1.1\r\n\r\n"], 400, "invalid_request"),
        ([POST + b"Content-Length: -1\r\n\r\n"], 400, "invalid_request"),
        ([POST + b"Content-Length: %b1\r\n\r\na" % (b"0" * 5000)], 400, "invalid_request"),
    ],
    ids=["endless url", "endless headers", "binary", "grpc", "tunnel", "negative length", "zeros"],
)
async def test_what_is_no_request_gets_the_usual_error_body(packets, status, code):
    head, _, body = (await answer_to(*packets)).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d" % status)
    assert json.loads(body)["error"]["code"] == code


@pytest.mark.parametrize("packets", [[], [POST], [b"\r\n"]], ids=["silent", "half a head", "blank"])
async def test_a_connection_without_a_request_is_closed(monkeypatch, packets):
    monkeypatch.setattr(http_server, "IDLE_S", 0.1)
    assert await answer_to(*packets) == b""


async def test_a_body_that_stops_coming_is_refused(monkeypatch):
    monkeypatch.setattr("comity.http.body.BODY_TIMEOUT_S", 0.1)
    answer = await answer_to(POST + b"Content-Length: 5\r\n\r\nfi")
    assert answer.startswith(b"HTTP/1.1 400")
    assert b"body_timed_out" in answer


async def test_a_request_that_outlasts_the_draining_gets_a_503():
    sent = []

    async def send(message):
        sent.append(message)

    exchange = Exchange({"headers": []}, None, send, Traffic(draining=True))
    task = asyncio.create_task(exchange.run(asyncio.Event().wait()))
    await asyncio.sleep(0)
    task.cancel()
    await task
    assert (sent[0]["status"], json.loads(sent[1]["body"])["error"]["code"]) == (503, "unavailable")


def test_a_crowd_of_new_connections_is_accepted_in_few_turns_of_the_event_loop():
    async def nothing():
        pass

    app = SimpleNamespace(announce=lambda _: None, start_draining=nothing, stop_grpc=nothing)
    config = uvicorn.Config(app, lifespan="off", log_config=None)
    server, crowd = http_server.DrainingServer(config), 100

    async def count_turns(sockets):
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = listener.getsockname()
        serving = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started)
        for _ in range(crowd):
            sockets.enter_context(socket.create_connection(address))
        turns = 0
        while len(server.server_state.connections) < crowd and turns < crowd:
            await asyncio.sleep(0)
            turns += 1
        server.should_exit = True
        await serving
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        return turns

    with ExitStack() as sockets, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        assert runner.run(count_turns(sockets)) < crowd / 4
