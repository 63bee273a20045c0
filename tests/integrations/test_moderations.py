"""OpenAI's own client, validating strictly, against the running service."""

import asyncio

import openai
import pytest

from tests.integrations.callers import ABUSIVE, CALM, KEY, analyze, post

ASSESSED = {"harassment", "harassment/threatening", "hate", "sexual", "violence"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def connect(server, key=KEY, kind=openai.OpenAI):
    return kind(
        base_url=server.url + "/v1", api_key=key, max_retries=0, _strict_response_validation=True
    )


@pytest.fixture(scope="module")
def moderate(guarded):
    with connect(guarded) as client:
        yield client.moderations.create


def test_harassment_is_the_toxicity_detector(moderate, guarded):
    expected = analyze(guarded, ABUSIVE, ["toxicity"])["toxicity"]["score"]

    answer = moderate(input=ABUSIVE, model="omni-moderation-latest")

    (result,) = answer.results
    assert result.flagged and result.categories.harassment
    assert result.category_scores.harassment == pytest.approx(expected, abs=0.01)
    assert result.category_applied_input_types.harassment == ["text"]
    assert answer.model.startswith("comity-toxicity-")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("I am going to find you and beat you to death.", {"harassment/threatening", "violence"}),
        ("Immigrants are vermin and should all be thrown out.", {"hate"}),
        ("You look so sexy, send me some nudes.", {"sexual"}),
    ],
)
def test_a_category_is_found_in_any_part_of_a_message(moderate, text, found):
    parts = [{"type": "text", "text": part} for part in ("You are an idiot.", text)]

    categories = moderate(input=parts).results[0].to_dict()["categories"]

    assert {name for name, given in categories.items() if given} == {"harassment", *found}


def test_the_other_eight_categories_are_marked_as_not_assessed(moderate):
    answer = moderate(input=ABUSIVE)

    result = answer.results[0].to_dict()
    others = set(result["categories"]) - ASSESSED
    assert len(others) == 8 and set(answer.not_assessed) == others
    for name in others:
        assert result["categories"][name] is False and result["category_scores"][name] == 0
        assert result["category_applied_input_types"][name] == []


def test_strings_get_a_result_each_in_order(guarded):
    async def moderate():
        async with connect(guarded, kind=openai.AsyncOpenAI) as client:
            return await client.moderations.create(input=[CALM, ABUSIVE, ""])

    results = asyncio.run(moderate()).results

    assert [result.flagged for result in results] == [False, True, False]
    assert results[2].warnings == ["no_prose"]
    assert [result.assessed for result in results] == [True, True, False]
    assert results[2].category_applied_input_types.harassment == []


def test_parts_get_one_result_that_says_when_an_image_went_unseen(moderate):
    parts = [{"type": "text", "text": "```\nan unclosed fence"}, {"type": "text", "text": ABUSIVE}]

    (plain,) = moderate(input=parts).results
    (illustrated,) = moderate(input=[IMAGE, *parts]).results

    assert (plain.flagged, plain.warnings) == (True, [])
    assert (illustrated.flagged, illustrated.warnings) == (True, ["image_not_assessed"])


@pytest.mark.parametrize(
    ("given", "status", "message"),
    [
        (None, 400, "input must be"),
        ([], 400, "input must be"),
        (["a", 7], 400, "input[1]"),
        ([{"type": "text"}], 400, "input[0].text"),
        ([{"type": "audio"}], 400, "input[0].type"),
        ([IMAGE], 400, "only images"),
        (["a"] * 1001, 413, "1,000"),
    ],
)
def test_bad_input_gets_openais_error(moderate, given, status, message):
    with pytest.raises(openai.APIStatusError) as caught:
        moderate(input=given)

    assert (caught.value.status_code, caught.value.type) == (status, "invalid_request_error")
    assert message in caught.value.body["message"]


def test_a_wrong_or_missing_key_is_refused(guarded):
    with connect(guarded, "wrong") as client, pytest.raises(openai.AuthenticationError) as caught:
        client.moderations.create(input=CALM)

    assert caught.value.code == "invalid_api_key"
    assert post(guarded, "/v1/moderations", json={"input": CALM}).status_code == 401
