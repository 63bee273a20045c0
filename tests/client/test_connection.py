import ssl
import subprocess
import sys
import time

import pytest
import trustme

from comity import errors
from tests.client.stand_in import HANG_UP, SILENCE, Reply, StandIn, refusal
from tests.servers import free_port

BUSY = refusal(429, "overloaded")


def test_only_the_refused_part_is_sent_again(connect, stand_in):
    stand_in.script += [None, BUSY, Reply(502, b"<h1>Bad Gateway</h1>"), HANG_UP]
    texts = list(map(str, range(1001)))
    results = connect(stand_in.url).toxicity(texts)["results"]
    assert [result["sent"] for result in results] == texts
    assert [len(seen.body["texts"]) for seen in stand_in.requests] == [1000, 1, 1, 1, 1]


def test_retry_after_is_waited_out(connect, stand_in):
    stand_in.script.append(BUSY._replace(retry_after="0.4"))
    client, start = connect(stand_in.url), time.monotonic()
    assert client.tone(["a"])["results"] == [{"sent": "a"}]
    assert time.monotonic() - start >= 0.4


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_a_wait_beyond_the_caller_s_patience_is_not_begun(connect, stand_in, retry_after):
    stand_in.script.append(BUSY._replace(retry_after=retry_after))
    with pytest.raises(errors.Overloaded):
        connect(stand_in.url).tone(["a"])


def test_retrying_ends(connect, stand_in):
    stand_in.script += [BUSY] * 50
    with pytest.raises(errors.Overloaded):
        connect(stand_in.url, retry_for_s=0.3).tone(["a"])
    assert len(stand_in.requests) <= 3


@pytest.mark.parametrize(
    ("reply", "kind", "code", "message"),
    [
        (refusal(401, "unauthenticated", "key"), errors.Unauthenticated, "unauthenticated", "key"),
        (refusal(413, "text_too_long"), errors.TooLarge, "text_too_long", "no"),
        (refusal(500, "inference_failed"), errors.InferenceFailed, "inference_failed", "no"),
        (Reply(504, b"<html>"), errors.DeadlineExceeded, "deadline_exceeded", "answered 504"),
        (Reply(404, b""), errors.ComityError, "internal", "check the URL"),
        (Reply(200, b"<html>"), errors.Unavailable, "unavailable", "does not answer as Comity"),
    ],
)
def test_other_failures_are_raised_at_once(connect, stand_in, reply, kind, code, message):
    stand_in.script.append(reply)
    with pytest.raises(kind, match=message) as caught:
        connect(stand_in.url).tone(["a"])
    assert (caught.value.code, len(stand_in.requests)) == (code, 1)


def test_silence_is_a_passed_deadline(connect, stand_in):
    client = connect(stand_in.url, timeout_s=0.5)
    stand_in.script.append(SILENCE)
    with pytest.raises(errors.DeadlineExceeded):
        client.tone(["a"])


def test_an_address_that_never_answered_is_named_without_its_password(connect):
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(errors.Unavailable, match=f"cannot reach http://{address}:"):
        connect(f"http://ann:secret@{address}", retry_for_s=3600).models()


def test_the_environment_gives_the_defaults(connect, stand_in, monkeypatch):
    monkeypatch.setenv("COMITY_URL", stand_in.url.removeprefix("http://") + "/behind/proxy/v1/")
    monkeypatch.setenv("COMITY_API_KEY", "from-env\n")
    connect().tone([])
    connect(stand_in.url, api_key="given").tone([])
    assert [seen[:2] for seen in stand_in.requests] == [
        ("/behind/proxy/v1/tone", "Bearer from-env"),
        ("/v1/tone", "Bearer given"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "grpc://127.0.0.1"}, "URL must look like"),
        ({"url": "127.0.0.1:port"}, "URL must look like"),
        ({"api_key": "two\nlines"}, "printable ASCII"),
        ({"ca_file": "absent.pem"}, "absent.pem"),
    ],
)
def test_a_bad_setting_is_refused_at_once(connect, options, message):
    with pytest.raises(errors.BadInput, match=message):
        connect(**options)


def test_a_private_authority_is_trusted_only_when_named(connect, tmp_path):
    authority, server = trustme.CA(), StandIn()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    with server:
        assert connect(url, ca_file=tmp_path / "ca.pem").tone(["a"])["results"] == [{"sent": "a"}]
        with pytest.raises(errors.Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            connect(url).tone(["a"])


def test_a_caller_loads_neither_the_models_runtime_nor_the_server():
    code = "import sys; from comity import Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "httpx" in loaded
    assert {"onnxruntime", "tokenizers", "bentoml", "grpc"}.isdisjoint(loaded)
