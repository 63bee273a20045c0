"""Whole answers, from the bundled models and from a running service."""

import json
import shutil

import httpx
import pytest

from comity.artifacts import bundled_models
from comity.errors import BadArtifact, BadInput
from comity.threads import ThreadAssessor
from tests.threads.samples import (
    CALM,
    HEATED,
    INSULT,
    OPENING,
    REVIEW,
    assert_explained,
    request,
    said,
)

NAMES = ("constructive", "inclusive", "escalation")


def labels(result):
    return [result[name]["label"] for name in NAMES]


def test_an_insult_turns_the_labels_and_is_found_responsible(assess):
    quarrel = said(("ana", OPENING), ("bo", INSULT), ("ana", INSULT), ("bo", INSULT))
    calm, heated, quarrel = assess(CALM, HEATED, quarrel)
    assert labels(calm) == ["constructive", "inclusive", "unlikely"]
    assert labels(heated)[:2] == ["not_constructive", "not_inclusive"]
    assert labels(quarrel) == ["not_constructive", "not_inclusive", "likely"]
    assert heated["escalation"]["score"] > calm["escalation"]["score"] + 0.05
    assert heated["constructive"]["source"] == heated["inclusive"]["source"] == "combination"
    assert (heated["id"], heated["first_flagged"]) == ("heated", 3)
    assert "first_flagged" not in calm
    for name, worst in zip(NAMES, (min, min, max), strict=True):
        added = [message["contribution"][name] for message in heated["messages"]]
        assert worst(added) == added[3]
    author, reviewer = heated["roles"]["author"], heated["roles"]["reviewer"]
    assert (author["messages"], author["flagged"]) == (2, 0)
    assert (reviewer["messages"], reviewer["flagged"], reviewer["toxic"]) == (2, 1, 1)
    assert_explained(calm)
    assert_explained(heated)


def test_empty_and_one_message_threads_get_sensible_answers(assess):
    empty, only_bots, blank, code, kind, rude = assess(
        said(),
        said(("ci[bot]", INSULT)),
        said(("ana", None)),
        said(("ana", "```\nmake test\n```")),
        said(("ana", OPENING)),
        said(("ana", INSULT)),
    )
    assert kind["assessed"]
    assert labels(kind) == ["constructive", "inclusive", "unlikely"]
    for result in (empty, only_bots, blank, code):
        assert (result["assessed"], result["flagged"], result["severity"]) == (False, False, 0)
        assert labels(result) == ["not_constructive", "not_inclusive", "unlikely"]
        assert [result[name]["score"] for name in NAMES] == [0, 0, 0]
    assert blank["warnings"] == code["warnings"] == ["no_prose"]
    assert empty["warnings"] == only_bots["warnings"] == ["no_messages"]
    assert labels(rude)[:2] == ["not_constructive", "not_inclusive"]
    assert rude["roles"]["reviewer"]["messages"] == 0
    assert assess() == []


def test_a_plain_bug_report_is_inclusive(assess):
    report = "The female connector's label is cut off on the settings page. It crashes after login."
    (result,) = assess(said(("ana", report)), thresholds={"discrimination": 0})
    assert labels(result) == ["constructive", "inclusive", "unlikely"]


def test_a_title_is_read_as_the_authors_words_unless_the_author_is_a_bot(assess):
    titled, alone, by_bot = assess(
        CALM | {"title": INSULT},
        said(title=INSULT),
        said(("ci[bot]", OPENING), ("bo", REVIEW), title=INSULT),
    )
    for result in (titled, alone):
        assert result["assessed"] and result["flagged"] and "first_flagged" not in result
        assert result["severity"] == result["title"]["analysis"]["severity"] > 2
        assert labels(result)[:2] == ["not_constructive", "not_inclusive"]
        assert_explained(result)
    assert [message["position"] for message in titled["messages"]] == [0, 1, 2]
    assert (titled["roles"]["author"]["messages"], titled["roles"]["author"]["flagged"]) == (2, 1)
    assert by_bot["title"]["bot"] and not by_bot["flagged"]


def test_a_harmless_title_does_not_vouch_for_messages_that_were_not_read(assess):
    polish = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie."
    bodies = (polish, "```\nmake test\n```", None)
    results = assess(*(said(("ana", body), title=OPENING) for body in bodies))
    assert [result["assessed"] for result in results] == [False, False, True]
    assert [result["warnings"] for result in results] == [
        ["unsupported_language"],
        ["no_prose"],
        [],
    ]


def test_an_unordered_thread_scores_the_same_and_answers_in_the_order_given(assess):
    dated = [m | {"created_at": f"2026-01-0{i + 1}"} for i, m in enumerate(HEATED["messages"])]
    ordered, backwards = assess({"messages": dated}, {"messages": dated[::-1]})
    for name in NAMES:
        assert backwards[name]["score"] == pytest.approx(ordered[name]["score"], abs=0.01)
    assert [message["position"] for message in backwards["messages"]] == [3, 2, 1, 0]
    assert [m["role"] for m in backwards["messages"]] == ["reviewer", "author"] * 2
    assert (backwards["first_flagged"], backwards["warnings"]) == (0, ["reordered"])


def test_a_bots_message_keeps_its_entry_and_changes_nothing(assess):
    noisy = {"messages": [*CALM["messages"], {"author": "ci", "text": INSULT, "bot": True}]}
    calm, with_bot = assess(CALM, noisy)
    for name in NAMES:
        assert with_bot[name]["score"] == pytest.approx(calm[name]["score"], abs=0.01)
    assert with_bot["messages"][3] == {
        "role": "reviewer",
        "position": 3,
        "bot": True,
        "contribution": dict.fromkeys(NAMES, 0),
    }


def test_thresholds_reach_both_the_thread_and_its_messages(assess):
    (result,) = assess(CALM, thresholds={"escalation": 0, "toxicity": 0})
    assert result["escalation"]["label"] == "likely"
    assert result["roles"]["author"]["toxic"] == 2
    with pytest.raises(BadInput, match="unknown name; use constructive"):
        assess(CALM, thresholds={"rudeness": 0.5})


def test_a_setting_beats_the_models_threshold_and_a_request_beats_the_setting(analyzer):
    assessor = ThreadAssessor(thresholds={"escalation": 0, "inclusive": 1, "toxicity": 0})
    assert assessor.infos[0]["thresholds"] == {"escalation": 0}
    (result,) = assessor.assess_locally(request(CALM), analyzer)["results"]
    assert labels(result) == ["constructive", "not_inclusive", "likely"]
    (result,) = assessor.assess_locally(request(CALM, thresholds={"escalation": 1}), analyzer)[
        "results"
    ]
    assert labels(result) == ["constructive", "not_inclusive", "unlikely"]


def test_each_message_of_a_long_thread_is_read_once(assess, analyzer, monkeypatch):
    read = []
    for name in ("tone", "incivility", "toxicity"):
        model = analyzer.model(name)
        (reading,) = model.read([REVIEW])

        def counting(texts, reading=reading, **_):
            read.extend(texts)
            return [reading] * len(texts)

        monkeypatch.setattr(model, "read", counting)
    (result,) = assess(said(*((f"user{i % 7}", REVIEW) for i in range(1000))))
    assert len(read) == 3 * 1000
    assert labels(result) == ["constructive", "inclusive", "unlikely"]
    assert_explained(result)


def test_a_damaged_model_is_named(tmp_path):
    shutil.copytree(bundled_models() / "threads", tmp_path / "threads")
    (tmp_path / "threads" / "escalation.json").write_text("{}")
    with pytest.raises(BadArtifact, match=r"'threads'.*escalation\.json does not match"):
        ThreadAssessor(tmp_path)


def test_the_service_gives_the_same_answer(service, analyzer):
    body = {"threads": [CALM, said(), HEATED]}
    response = httpx.post(f"{service.url}/v1/threads", json=body, timeout=120)
    assert response.status_code == 200
    served = response.json()
    local = ThreadAssessor().assess_locally(request(*body["threads"]), analyzer)
    assert served["models"] == local["models"]

    def without_numbers(answer):
        return json.loads(json.dumps(answer), parse_float=lambda _: None)

    assert without_numbers(served) == without_numbers(local)
    for ours, theirs in zip(local["results"], served["results"], strict=True):
        for name in NAMES:
            assert theirs[name]["score"] == pytest.approx(ours[name]["score"], abs=0.01)
