"""Verdicts from supplied events and features, and from asking the stand-in for GitHub."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from pydantic import ValidationError

from comity.api.accounts import Account, BotOptions
from comity.artifacts import bundled_models
from comity.bots.classifier import BotClassifier
from comity.errors import BadArtifact, BadInput
from comity.github import GitHubClient, read_settings
from tests.bots.histories import bot_events, event, human_events
from tests.loopback import Reply

STORED = Path(__file__).parents[1] / "stored" / "bots"


@pytest.fixture
def judge(classifier):
    def one(login="kim", events=None, features=None, **options):
        account = Account(login=login, events=events, features=features)
        return classifier.classify_offline([account], BotOptions(**options))["results"][0]

    return one


@pytest.fixture
def ask(classifier):
    async def main(accounts, options, seconds):
        async with GitHubClient(read_settings()) as github:
            return await classifier.classify(accounts, options, github, seconds)

    def many(*accounts, seconds=None, **options):
        accounts = [Account(login=a) if isinstance(a, str) else a for a in accounts]
        return asyncio.run(main(accounts, BotOptions(**options), seconds))["results"]

    return many


def types(results):
    return [result["type"] or result["error"]["code"] for result in results]


def test_clockwork_is_a_bot_and_varied_work_a_human(judge):
    bot, human = judge(events=bot_events()), judge(events=human_events())
    assert types([bot, human]) == ["Bot", "Human"]
    assert human["score"] < 0.5 < bot["score"]
    for result in (bot, human):
        assert list(result) == ["login", "type", "confidence", "score"]
        assert result["confidence"] == pytest.approx(2 * abs(result["score"] - 0.5), abs=0.000502)


def test_only_the_login_model_reads_the_login(judge, classifier):
    def scores(**options):
        return [judge(name, human_events(), **options)["score"] for name in ("kim", "ci-bot[bot]")]

    assert len(set(scores())) == 1
    person, machine = scores(use_login=True)
    assert person < machine
    assert classifier.classify_offline([], BotOptions(use_login=True)) == {
        "results": [],
        "models": {"bots": classifier.versions["bots-login"]},
    }


def test_the_minimum_counts_distinct_events_not_activities(judge):
    four = bot_events(4)
    assert judge(events=four * 2) == {
        "login": "kim",
        "type": "Unknown",
        "confidence": None,
        "score": None,
    }
    assert judge(events=four, min_events=4)["score"] is not None
    assert judge(events=[*four, event("Discussion")])["score"] is not None


@pytest.mark.parametrize("activities", [0, 1])
def test_fewer_than_two_activities_are_unknown(judge, activities):
    result = judge(events=[event("Discussion") for _ in range(9)] + bot_events(activities))
    assert result["type"] == "Unknown"


def test_explain_gives_what_can_be_computed_even_for_an_unknown_account(judge):
    result = judge(events=[*bot_events(2), event("Watch"), event("Discussion")], explain=True)
    assert (result["type"], result["events"], result["features"]["NA"]) == ("Unknown", 4, 3)
    assert result["activities"] == {"Pushing commits": 2, "Starring repository": 1}
    assert "features" not in judge(events=[], explain=True)


@pytest.mark.parametrize("history", [bot_events, human_events])
def test_explained_features_give_the_same_verdict_in_any_order(judge, history):
    explained = judge(events=history(), explain=True)
    backwards = dict(reversed(explained["features"].items()))
    assert judge(features=backwards) == judge(events=history())


def test_an_account_scores_the_same_alone_and_among_others(judge, classifier):
    histories = [human_events(20), [], bot_events(), human_events(9, seed=1), bot_events(3)]
    accounts = [Account(login="kim", events=events) for events in histories]
    assert classifier.classify_offline(accounts)["results"] == [judge(events=h) for h in histories]


def test_bad_features_are_refused_by_name(judge):
    good = judge(events=human_events(), explain=True)["features"]
    for features, words in [
        ({name: good[name] for name in list(good)[1:]}, "add NA"),
        (good | {"na": 1}, "no feature 'na'"),
        *((good | {"NT": value}, "features.NT") for value in (-1, "3", True, float("nan"), 1e39)),
    ]:
        with pytest.raises(ValidationError, match=words):
            Account(login="kim", features=features)
    with pytest.raises(ValidationError, match="not both"):
        Account(login="kim", features=good, events=[])


def test_a_malformed_event_is_named_with_its_account(classifier):
    accounts = [Account(login="a", events=[]), Account(login="b", events=[event("Push"), {}])]
    with pytest.raises(BadInput, match=r"accounts\[1\]\.events\[1\]\.type"):
        classifier.classify_offline(accounts)


def test_a_look_up_gives_all_five_types_in_order(github, ask, judge):
    github.add_user("kim", human_events())
    github.add_user("nightly", bot_events())
    github.add_user("helper[bot]", human_events(), type="Bot")
    github.add_user("acme", type="Organization")
    github.add_user("idle")
    github.add_user("imported", type="Mannequin")
    supplied = Account(login="supplied", events=bot_events())
    results = ask("kim", "nightly", "helper[bot]", "acme", supplied, "idle", "imported", "gone")
    assert " ".join(types(results)) == "Human Bot Bot Organization Bot Unknown Unknown Invalid"
    assert results[0] == judge(events=human_events())
    assert [result["confidence"] for result in results[2:4] + results[5:]] == [1, 1, *[None] * 3]
    paths = [request.path for request in github.requests]
    assert len(paths) == 10 and "/users/supplied" not in paths


def test_coding_agents_and_apps_without_a_page_are_bots(github, ask):
    github.add_user("cursoragent", human_events())
    results = ask("Copilot", "reviewer[bot]", "cursoragent", "copilot-fan")
    assert types(results) == ["Bot", "Bot", "Bot", "Invalid"]


def test_what_cannot_be_a_login_is_invalid_without_a_request(github, ask):
    assert set(types(ask("..", "a/repos", "a?b", "a b", "kim\n", "kím", "x" * 200))) == {"Invalid"}
    assert github.requests == []


def test_a_repeated_login_is_asked_for_once(github, ask):
    github.add_user("acme", type="Organization")
    assert types(ask("acme", "acme")) == ["Organization"] * 2
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("options", "events"),
    [
        ({}, 300),
        ({"max_queries": 2}, 200),
        ({"min_confidence": 0.1}, 100),
        ({"min_confidence": 0.1, "min_events": 150}, 200),
    ],
)
def test_paging_stops_at_the_limit_or_when_confident(github, ask, options, events):
    github.add_user("nightly", bot_events(350))
    (result,) = ask("nightly", explain=True, **options)
    assert (result["type"], result["events"]) == ("Bot", events)
    assert len(github.requests) == 1 + events // 100


@pytest.mark.parametrize(
    ("path", "reply", "code"),
    [
        ("", Reply(401), "github_unauthenticated"),
        ("", Reply(403, {"message": "Forbidden"}), "github_unavailable"),
        ("", Reply(429, {}, {"Retry-After": "900"}), "github_rate_limited"),
        ("", Reply(200, ["not an account"]), "github_unavailable"),
        ("", Reply(200, b"[" * 100_000), "github_unavailable"),
        ("/events/public", Reply(404), "github_not_found"),
        ("/events/public", Reply(200, {"not": "a list"}), "github_unavailable"),
        ("/events/public", Reply(200, [{"type": "PushEvent"}]), "github_unavailable"),
    ],
)
def test_a_failure_of_github_is_an_error_for_that_account_alone(github, ask, path, reply, code):
    github.add_user("kim", human_events())
    github.interrupt(f"/users/kim{path}", reply)
    results = ask("kim", Account(login="nightly", events=bot_events()))
    assert types(results) == [code, "Bot"]
    assert results[0]["score"] is results[0]["confidence"] is None


def test_a_deadline_leaves_the_other_answers(github, ask):
    github.interrupt("/users/slow", Reply(hang=True))
    results = ask("slow", "a b", Account(login="kim", events=human_events()), seconds=0.2)
    assert types(results) == ["deadline_exceeded", "Invalid", "Human"]


@pytest.mark.parametrize("use_login", [False, True])
def test_a_stored_export_still_gives_its_answers(use_login):
    expected = json.loads((STORED / "expected.json").read_bytes())
    accounts = [Account(**account) for account in expected["accounts"]]
    answer = BotClassifier(STORED).classify_offline(accounts, BotOptions(use_login=use_login))
    scores = [result["score"] for result in answer["results"]]
    assert scores == pytest.approx(expected["scores"][answer["models"]["bots"]], abs=1e-4)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("model.onnx", b"features", b"feetures", "checksum"),
        ("manifest.json", b'"accounts"', b'"encoder"', "not a bot model"),
        ("manifest.json", b'"NOR"', b'"STARS"', "cannot supply STARS"),
        ("manifest.json", b'"NOR",', b"", "does not fit"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, file, old, new, words):
    path = shutil.copytree(bundled_models() / "bots", tmp_path / "bots") / file
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(BadArtifact, match=f"model 'bots' .*{words}"):
        BotClassifier(tmp_path)
