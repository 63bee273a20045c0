"""The parsers, offsets and settings, without a server."""

import asyncio
import json
from email.parser import Parser

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from comity.compat import mount
from comity.compat.perspective.batch import Part, read_batch, write_batch
from comity.compat.perspective.lenient_json import parse_leniently
from comity.compat.perspective.scoring import analyze_comment, utf16_offsets
from comity.compat.settings import CompatSettings
from comity.configuration import load
from comity.errors import BadInput, TooLarge
from comity.moderation.platforms.signatures import check_github
from comity.serving.gateway import Gateway

MULTIPART = 'multipart/mixed; boundary="=b.1="'


@given(st.text())
def test_utf16_offsets_are_those_of_the_encoding(text):
    expected = [len(text[:end].encode("utf-16-le")) // 2 for end in range(len(text) + 1)]

    assert utf16_offsets(text) == expected


@given(st.lists(st.text(), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_a_batch_is_read_with_either_line_ending(texts, newline):
    bodies = [json.dumps({"text": text}, ensure_ascii=False) for text in texts]
    lines = ["a preamble"]
    for number, body in enumerate(bodies):
        lines += ["--=b.1=", "Content-ID: <a", f" + {number}>", ""]
        lines += ["POST http://host/a%3Ab?key=k%2B HTTP/1.1", "X-Goog-Api-Key: h", "", body]

    parts = read_batch(MULTIPART, newline.join([*lines, "--=b.1=--"]).encode(), 4)

    assert [part.content_id for part in parts] == [f"<a + {n}>" for n in range(len(texts))]
    for call, body in zip((part.call() for part in parts), bodies, strict=True):
        assert (call.path, call.query, call.body) == ("/a:b", {"key": "k+"}, body.encode())
        assert call.headers == {"x-goog-api-key": "h"}


@given(st.text(max_size=30), st.binary())
def test_any_batch_is_read_or_refused_as_bad_input(parameters, content):
    try:
        (part,) = read_batch(
            f"{MULTIPART}; {parameters}", b"--=b.1=\n" + content + b"\n--=b.1=--", 9
        )
        assert part.call().path.startswith("/")
    except BadInput as error:
        assert "must" in error.message


def test_a_batch_that_is_cut_short_or_too_long_is_refused():
    with pytest.raises(BadInput, match="closing boundary"):
        read_batch(MULTIPART, b"--=b.1=\n\nPOST /", 2)
    with pytest.raises(TooLarge, match="at most 2 parts"):
        read_batch(MULTIPART, b"--=b.1=\n\nx\n" * 3 + b"--=b.1=--", 2)


@given(st.text(), st.text())
def test_no_id_or_answer_can_add_a_header_or_a_part(content_id, text):
    content_type, body = write_batch([Part(content_id, b"")], [(200, {"text": text})])

    (part,) = Parser().parsestr(f"Content-Type: {content_type}\r\n\r\n{body}").get_payload()

    assert part.keys() == ["Content-Type", "Content-ID"]
    assert json.loads(part.get_payload().partition("\r\n\r\n")[2]) == {"text": text}


def test_githubs_documented_signature_is_accepted():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"

    check_github("It's a Secret to Everybody", {"x-hub-signature-256": signature}, b"Hello, World!")


def test_the_public_url_decides_where_clients_send_comments(monkeypatch):
    monkeypatch.setenv("COMITY_PUBLIC_URL", "https://tools.example/comity")
    app = FastAPI()
    mount(app, gateway=None)

    document = TestClient(app).get("/$discovery/rest").json()

    assert document["rootUrl"] == "https://tools.example/comity/"


def test_an_older_model_answers_identity_attack_from_discrimination():
    class OlderModels:
        offered, languages = Gateway.offered, Gateway.languages

        async def info(self, model):
            return {"thresholds": {"toxic": 0.5, "discriminatory": 0.5}}

        async def analyze(self, texts, detectors, **_):
            result = {name: {"score": 0.25 * (name == "discrimination")} for name in detectors}
            return {"results": [{**result, "assessed": True, "warnings": [], "language": "en"}]}

    body = {"comment": {"text": "Hi"}, "requestedAttributes": {"IDENTITY_ATTACK": {}}}
    answer = asyncio.run(analyze_comment(OlderModels(), body))
    assert answer.attribute_scores["IDENTITY_ATTACK"].summary_score.value == 0.25


def test_an_attribute_that_the_served_model_lacks_is_refused_or_dropped():
    class OwnModels:
        offered, languages = Gateway.offered, Gateway.languages

        async def info(self, model):
            return {"thresholds": {"toxic": 0.5, "uncivil": 0.5}}

    def ask(**fields):
        body = {"comment": {"text": "Hi"}, "requestedAttributes": {"IDENTITY_ATTACK": {}}}
        return asyncio.run(analyze_comment(OwnModels(), body | fields))

    with pytest.raises(BadInput, match=r"IDENTITY_ATTACK\. This service scores TOXICITY, INCIV"):
        ask()
    assert ask(dropUnsupportedAttributes=True).attribute_scores == {}


@given(st.text(st.sampled_from("a :,{}[]'\"\\é\n")))
def test_lenient_json_leaves_the_inside_of_strings_alone(text):
    double = json.dumps(text, ensure_ascii=False)
    single = double[1:-1].replace('\\"', '"').replace("'", "\\'")
    body = f"{{one: {double}, 'two' : ['{single}', true, 1e3,], }}"

    assert asyncio.run(parse_leniently(body.encode())) == {"one": text, "two": [text, True, 1e3]}


@pytest.mark.parametrize(
    "body",
    ["{a: b}", "{a: 'b}", '{a: "b}', "{a: 1", pytest.param("{a: 1}" + " " * 2**17, id="huge")],
)
def test_lenient_json_guesses_nothing(body):
    with pytest.raises(BadInput, match="not valid JSON"):
        asyncio.run(parse_leniently(body.encode()))


@pytest.mark.parametrize("origin", ["forum.example", "https://a.example/b", "https://*.example"])
def test_an_origin_that_no_browser_would_send_is_refused(monkeypatch, origin):
    monkeypatch.setenv("COMITY_PERSPECTIVE_ORIGINS", origin)
    with pytest.raises(BadInput, match="COMITY_PERSPECTIVE_ORIGINS"):
        load(CompatSettings)
