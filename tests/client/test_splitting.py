import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.api import limits
from comity.client.jobs import Job
from comity.errors import BadInput, TooLarge, Unavailable
from tests.client.stand_in import Reply, refusal


def sent(answer):
    return [result["sent"] for result in answer["results"]]


def test_a_large_job_is_sent_in_parts_and_answered_in_order(connect, stand_in):
    texts = [f"comment {number}" for number in range(2001)]
    answer = connect(stand_in.url).analyze(iter(texts), ["tone"], thresholds={"tone": 0.2})
    assert sent(answer) == texts
    assert [len(seen.body["texts"]) for seen in stand_in.requests] == [1000, 1000, 1]
    assert all(seen.body["thresholds"] == {"tone": 0.2} for seen in stand_in.requests)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("a😀\0"), st.sampled_from([0, 1, 65_536])), max_size=12))
def test_every_part_is_within_the_limits_and_none_is_lost(runs):
    texts = [character * count for character, count in runs]
    parts = [json.loads(body)["texts"] for body in Job("v1/tone", "texts", texts, {}).requests()]
    for part in parts:
        limits.check_texts(part)
    assert [text for part in parts for text in part] == texts


def test_accounts_are_split_by_the_size_of_their_events_and_by_look_ups(connect, stand_in):
    client = connect(stand_in.url)
    heavy = [{"login": login, "events": [{"note": "x" * 3_000_000}]} for login in "abc"]
    assert [account["login"] for account in sent(client.bots(heavy))] == list("abc")
    assert [seen.size <= limits.MAX_BODY_BYTES for seen in stand_in.requests] == [True, True]
    client.bots([f"user{number}" for number in range(30)])
    assert [len(seen.body["accounts"]) for seen in stand_in.requests[2:]] == [20, 10]


def test_threads_are_split_between_them_and_never_within(connect, stand_in):
    connect(stand_in.url).threads([{"messages": [{"text": "a"}] * 400}] * 3)
    assert [len(seen.body["threads"]) for seen in stand_in.requests] == [2, 1]


@pytest.mark.parametrize(
    ("method", "items", "kind", "message"),
    [
        ("analyze", "one text", BadInput, "must be a list, not one str"),
        ("analyze", ["a"] * 1500 + [float("nan")], BadInput, r"texts\[1500\] is a float"),
        ("tone", ["a", "\ud83d"], BadInput, r"texts\[1\] has a lone surrogate"),
        ("toxicity", ["a", "é" * 131_073], TooLarge, r"texts\[1\] has 262,146 bytes"),
        ("bots", ["ann", {"name": "bob"}], BadInput, r"accounts\[1\]\.login"),
        ("bots", [{"login": "a", "events": [{"at": object()}]}], BadInput, "JSON cannot carry"),
        ("threads", [{"messages": [{"text": 1}]}], BadInput, r"threads\[0\]\.messages\[0\]\.text"),
        ("threads", [{"messages": [{"text": ""}] * 1001}], TooLarge, "1,001 items"),
    ],
)
def test_a_bad_item_is_named_before_anything_is_sent(
    connect, stand_in, method, items, kind, message
):
    with pytest.raises(kind, match=message):
        getattr(connect(stand_in.url), method)(items)
    assert stand_in.requests == []


def test_the_service_s_errors_count_items_over_the_whole_job(connect, stand_in):
    stand_in.script += [None, refusal(400, "invalid_request", "texts[7] is wrong")]
    with pytest.raises(BadInput, match=r"texts\[1007\] is wrong"):
        connect(stand_in.url).tone(["a"] * 1010)


def test_a_model_that_changed_during_a_job_is_named_with_both_versions(connect, stand_in):
    stand_in.script += [None, Reply(200, {"results": [{}], "models": {"tone": "2"}})]
    assert connect(stand_in.url).tone(["a"] * 1001)["models"] == {"tone": "1,2"}


def test_an_answer_that_lacks_a_result_is_never_passed_on(connect, stand_in):
    stand_in.script.append(Reply(200, {"results": [{}], "models": {}}))
    with pytest.raises(Unavailable, match="one result for each"):
        connect(stand_in.url).tone(["a", "b"])
