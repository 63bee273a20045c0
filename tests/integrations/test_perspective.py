"""Google's own client against the running service. It always has a key, so it seeks no other."""

import json

import httplib2
import httpx
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from tests.integrations.callers import ABUSIVE, CALM, KEY, analyze, post

ANALYZE = "/v1alpha1/comments:analyze"
POLISH = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie."


def build(server, key=KEY):
    return discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=server.url + "/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        http=httplib2.Http(timeout=180),
    )


@pytest.fixture
def google(guarded):
    with build(guarded) as client:
        yield client


def request(text=CALM, **fields):
    return {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **fields}


def scores(google, text=CALM, **fields):
    return google.comments().analyze(body=request(text, **fields)).execute()


def refusal(google, text=CALM, **fields):
    with pytest.raises(HttpError) as caught:
        scores(google, text, **fields)
    error = json.loads(caught.value.content)["error"]
    assert (caught.value.status_code, error["code"], error["status"]) == (
        400,
        400,
        "INVALID_ARGUMENT",
    )
    return error


def test_a_response_has_perspectives_shape_and_the_models_score(google, guarded):
    value = analyze(guarded, ABUSIVE, ["toxicity"])["toxicity"]["score"]
    score = {"value": pytest.approx(value, abs=0.01), "type": "PROBABILITY"}

    assert scores(google, ABUSIVE, clientToken="t-1", doNotStore=True, sessionId=17) == {
        "attributeScores": {
            "TOXICITY": {
                "summaryScore": score,
                "spanScores": [{"begin": 0, "end": len(ABUSIVE), "score": score}],
            }
        },
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "t-1",
    }


@pytest.mark.parametrize(
    ("attribute", "detector"),
    [
        ("IDENTITY_ATTACK", "identity_attack"),
        ("INCIVILITY", "incivility"),
        ("INSULT", "insult"),
        ("THREAT", "threat"),
        ("PROFANITY", "profanity"),
        ("SEXUALLY_EXPLICIT", "sexual"),
        ("SEVERE_TOXICITY", "severe_toxicity"),
    ],
)
def test_each_attribute_has_its_own_detector(google, guarded, attribute, detector):
    for text in (ABUSIVE, "Women should stay in the kitchen and leave programming to men."):
        answer = scores(google, text, requestedAttributes={attribute: {}, "TOXICITY": {}})
        expected = analyze(guarded, text, [detector])[detector]["score"]
        value = answer["attributeScores"][attribute]["summaryScore"]["value"]
        assert value == pytest.approx(expected, abs=0.01)


def test_sentence_spans_count_utf16_units_and_leave_out_quotes(google):
    text = f"> 🙂🙂 {ABUSIVE}\n\n{CALM} 🎉🎉\n\n{ABUSIVE}"
    units = text.encode("utf-16-le")

    first, last = scores(google, text, spanAnnotations=True)["attributeScores"]["TOXICITY"][
        "spanScores"
    ]

    assert units[2 * first["begin"] :].decode("utf-16-le").startswith(CALM)
    assert units[2 * last["begin"] : 2 * last["end"]].decode("utf-16-le") == ABUSIVE
    assert first["score"]["value"] < 0.5 < last["score"]["value"]


def test_scores_under_the_threshold_are_left_out(google):
    fields = {"requestedAttributes": {"TOXICITY": {"scoreThreshold": 0.5}}, "spanAnnotations": True}

    mixed = scores(google, f"{CALM} {ABUSIVE}", **fields)["attributeScores"]["TOXICITY"]

    assert [span["begin"] for span in mixed["spanScores"]] == [len(CALM) + 1]
    assert scores(google, CALM, **fields)["attributeScores"] == {}


@pytest.mark.parametrize(
    ("fields", "error_type", "message"),
    [
        ({"text": ""}, "COMMENT_EMPTY", "Comment must be non-empty."),
        ({"comment": None}, "COMMENT_EMPTY", "Comment must be non-empty."),
        ({"text": "é" * 10_241}, "COMMENT_TOO_LONG", "Value (20482) exceeded limit (20480)."),
        ({"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        (
            {"requestedAttributes": {"TOXICITY": {}, "SPAM": {}, "FLIRTATION": {}}},
            "INVALID_REQUEST",
            "Unknown requested attribute: SPAM, FLIRTATION",
        ),
        ({"comment": {"text": "<p>hi</p>", "type": "HTML"}}, "INVALID_REQUEST", "PLAIN_TEXT"),
        ({"comment": {"text": 5}}, "INVALID_REQUEST", "comment.text"),
        (
            {"requestedAttributes": {"TOXICITY": {"scoreType": "RAW"}}},
            "INVALID_REQUEST",
            "scoreType",
        ),
        (
            {"context": {"entries": [{"text": "a"}], "articleAndParentComment": {}}},
            "INVALID_REQUEST",
            "not both",
        ),
    ],
)
def test_bad_requests_get_perspectives_errors(google, fields, error_type, message):
    error = refusal(google, **fields)

    assert message in error["message"]
    assert error["details"] == [
        {
            "@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error",
            "errorType": error_type,
        }
    ]


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"languages": ["pl"]}, {"requestedLanguages": ["pl"]}),
        ({"text": POLISH}, {"detectedLanguages": ["pl"]}),
        ({"text": POLISH, "languages": ["nl", "en-GB"]}, {"detectedLanguages": ["pl"]}),
        ({"text": f"{POLISH} {POLISH} This is the log."}, {"detectedLanguages": ["pl"]}),
    ],
)
def test_other_languages_are_refused_or_dropped(google, fields, detail):
    error = refusal(google, **fields)

    assert error["message"] == "Attribute TOXICITY does not support request languages: pl"
    assert error["details"][0]["errorType"] == "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"
    assert error["details"][0]["languageNotSupportedByAttributeError"] == {
        "attribute": "TOXICITY",
        **detail,
    }
    assert scores(google, dropUnsupportedAttributes=True, **fields)["attributeScores"] == {}


def test_the_detected_language_wins_over_the_stated_one(google):
    russian = "Ты тупой идиот, и твой код полное дерьмо."
    stated, detected = scores(google, russian, languages=["en"]), scores(google, russian)

    assert stated["attributeScores"] == detected["attributeScores"]
    assert stated["attributeScores"]["TOXICITY"]["summaryScore"]["value"] > 0.5
    assert (stated["languages"], stated["detectedLanguages"]) == (["en"], ["ru"])


def test_an_answer_says_what_was_not_scored(google):
    code = scores(google, "```\nmake test\n```")
    padded = scores(google, f"{POLISH} {POLISH} You are a fucking idiot.", spanAnnotations=True)

    assert (code["assessed"], code["warnings"]) == (False, ["no_prose"])
    assert (padded["assessed"], padded["warnings"]) == (True, ["partly_unsupported_language"])
    (span,) = padded["attributeScores"]["TOXICITY"]["spanScores"]
    assert span["begin"] == 2 * len(POLISH) + 2 and span["score"]["value"] > 0.5


def test_attributes_without_a_model_can_be_dropped_but_are_never_imitated(google):
    asked = {"SPAM": {}, "TOXICITY": None}
    answer = scores(google, requestedAttributes=asked, dropUnsupportedAttributes=True)

    assert list(answer["attributeScores"]) == ["TOXICITY"]


def test_a_suggestion_is_acknowledged(google):
    body = {
        "comment": {"text": CALM},
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": 0}}},
        "clientToken": "s-1",
    }

    assert google.comments().suggestscore(body=body).execute() == {"clientToken": "s-1"}


def test_each_part_of_a_batch_gets_its_own_answer(google, guarded):
    answers = {}
    batch = google.new_batch_http_request(
        lambda name, answer, error: answers.update({name: answer or error})
    )
    names = [f"comment {number} é " + "x" * 60 for number in range(40)]
    for number, name in enumerate(names):
        body = request(ABUSIVE if number % 2 else CALM, clientToken=name)
        batch.add(google.comments().analyze(body=body), request_id=name)
    batch.add(google.comments().analyze(body=request("")), request_id="empty")
    with build(guarded, "wrong-key") as stranger:
        batch.add(stranger.comments().analyze(body=request()), request_id="stranger")

    batch.execute()

    assert answers["empty"].reason == "Comment must be non-empty."
    assert answers["stranger"].reason.startswith("API key not valid")
    for number, name in enumerate(names):
        value = answers[name]["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
        assert (answers[name]["clientToken"], value > 0.5) == (name, number % 2 == 1)


@pytest.mark.parametrize(("query", "status"), [("", "403 Forbidden"), (f"?key={KEY}", "200 OK")])
def test_a_batchs_own_key_serves_for_its_parts(guarded, query, status):
    part = f"--b\r\nContent-ID: <1>\r\n\r\nPOST {ANALYZE}\r\n\r\n{json.dumps(request())}\r\n"
    body = f"{part}--b\r\n\r\nnonsense\r\n--b--"
    headers = {"Content-Type": "multipart/mixed; boundary=b"}

    text = post(guarded, "/batch" + query, content=body, headers=headers).text

    statuses = [line.removeprefix("HTTP/1.1 ") for line in text.splitlines() if "HTTP/1.1" in line]
    assert statuses == [status, "400 Bad Request"]


def test_keys_are_checked_and_kept_out_of_the_log(guarded):
    missing = post(guarded, ANALYZE, json=request())
    wrong = post(guarded, ANALYZE + "?key=a-wrong-key", json=request())
    snake_case = {"comment": {"text": CALM}, "requested_attributes": {"TOXICITY": {}}}

    assert (missing.status_code, missing.json()["error"]["status"]) == (403, "PERMISSION_DENIED")
    assert (wrong.status_code, wrong.json()["error"]["status"]) == (400, "INVALID_ARGUMENT")
    assert post(guarded, "/v1alpha1/comments:suggestscore", json={}).status_code == 403
    assert post(guarded, f"{ANALYZE}?key={KEY}", json=request()).status_code == 200
    assert post(guarded, ANALYZE, json=snake_case, headers={"X-Goog-Api-Key": KEY}).is_success
    log = guarded.log_path.read_text()
    assert ANALYZE in log
    assert KEY not in log and "a-wrong-key" not in log and CALM not in log


def test_any_key_will_do_where_keys_are_off(service):
    with build(service, "an-old-google-key") as google:
        assert "TOXICITY" in scores(google)["attributeScores"]


@pytest.mark.parametrize("path", [ANALYZE, "/v1alpha1/comments:suggestscore", "/batch"])
@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"[]", 400), (b"\xff\x00", 400), (b"[" * 50_000, 400), (b" " * (9 << 20), 413)],
    ids=["empty", "list", "binary", "deep", "huge"],
)
def test_unreadable_bodies_get_googles_error(guarded, path, body, status):
    response = post(guarded, f"{path}?key={KEY}", content=body)

    assert (response.status_code, response.json()["error"]["code"]) == (status, status)


def test_discovery_names_the_address_that_the_caller_used(guarded):
    url = guarded.url + "/$discovery/rest"

    document = httpx.get(url, headers={"Host": "comity.internal:8080"}, timeout=60).json()

    assert document["rootUrl"] == "http://comity.internal:8080/"
    proxied = httpx.get(url, headers={"Host": "c.test", "X-Forwarded-Proto": "https"}, timeout=60)
    assert proxied.json()["rootUrl"] == "https://c.test/"
    assert httpx.get(url, params={"version": "v2"}, timeout=60).status_code == 404


def test_a_body_with_unquoted_keys_is_scored(guarded):
    body = (
        '{comment: {text: "note: {a: 1,}"}, languages: ["en"], requestedAttributes: {TOXICITY:{}} }'
    )

    response = post(guarded, f"{ANALYZE}?key={KEY}", content=body)

    (span,) = response.json()["attributeScores"]["TOXICITY"]["spanScores"]
    assert span["end"] == len("note: {a: 1,}")


def test_a_comment_of_the_greatest_length_can_be_its_own_content_id(google):
    answers, name = {}, "é " * 6800
    batch = google.new_batch_http_request(lambda key, answer, _: answers.update({key: answer}))
    for key in (name, "short"):
        batch.add(google.comments().analyze(body=request()), request_id=key)

    batch.execute()

    assert answers[name] == answers["short"] and "attributeScores" in answers[name]


@pytest.mark.parametrize(
    "parameters", ["boundary*0=x; boundary*=y", "boundary*=no''x", "boundary="]
)
def test_a_malformed_boundary_is_refused(guarded, parameters):
    headers = {"Content-Type": f"multipart/mixed; {parameters}"}

    response = post(guarded, f"/batch?key={KEY}", content=b"--x\n\nx\n--x--", headers=headers)

    assert (response.status_code, response.json()["error"]["status"]) == (400, "INVALID_ARGUMENT")


def test_only_listed_origins_may_call_and_only_perspectives_routes(guarded, service):
    allow, forum = "access-control-allow-origin", "https://forum.example"

    def preflight(server, path, origin):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type, x-goog-api-key",
        }
        response = httpx.options(server.url + path, headers=headers, timeout=60)
        return response.is_success and response.headers[allow]

    assert preflight(guarded, ANALYZE, forum) == preflight(guarded, "/batch", forum) == forum
    assert not preflight(guarded, ANALYZE, "https://elsewhere.example")
    assert not preflight(guarded, "/v1/analyze", forum)
    assert not preflight(service, ANALYZE, forum)
    for query, status in [(f"?key={KEY}", 200), ("", 403)]:
        response = post(guarded, ANALYZE + query, json=request(), headers={"Origin": forum})
        assert (response.status_code, response.headers[allow]) == (status, forum)
