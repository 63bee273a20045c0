"""The 45 features: worked by hand, and as properties of generated histories."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.api.accounts import FEATURE_NAMES, STATISTICS, Account, BotOptions
from comity.bots.activities import Activity, find_activities
from comity.bots.events import ActivityType, read_events
from comity.bots.features import OPTIONAL_FEATURES, compute_features
from comity.bots.logins import LOGIN_FEATURES, login_features
from comity.errors import BadInput
from tests.bots.histories import CURRENT, OLD, event, stamp

PUSH, STAR = ActivityType.PUSH, ActivityType.STAR
EVERYTHING = BotOptions(explain=True, min_events=1)


def statistics(features, name):
    return [features[f"{name}_{statistic}"] for statistic in STATISTICS]


def test_a_history_worked_by_hand():
    history = [(0, PUSH, "a/x"), (1, PUSH, "a/x"), (1, STAR, "a/y"), (4, PUSH, "A/z")]
    history.append((10, PUSH, "a/x"))
    features = compute_features([Activity(3600 * hour, *rest) for hour, *rest in history])
    assert list(features) == list(FEATURE_NAMES) and len(features) == 45
    assert list(features.values())[:5] == [5, 2, 3, 2, 0.667]
    assert {name[:-5]: statistics(features, name[:-5]) for name in FEATURE_NAMES[5::5]} == {
        "DCA": [2.5, 2, 2.646, 0.333, 3],  # 1, 0, 3, 6
        "NAR": [1.667, 1, 1.155, 0.267, 1],  # 3, 1, 1
        "NTR": [1, 1, 0, 0, 0],
        "NCAR": [1.25, 1, 0.5, 0.15, 0.25],  # 2, 1, 1, 1
        "DCAR": [0.25, 0, 0.5, 0, 0.25],  # 1, 0, 0, 0
        "DAAR": [3, 3, 3, 0.167, 3],  # 0, 3, 6
        "DCAT": [1.5, 1.5, 2.121, 0, 1.5],  # 0, 3
        "NAT": [2.5, 2.5, 2.121, 0.3, 1.5],  # 4, 1
    }


def test_an_account_that_never_switches_misses_six_features():
    features = compute_features([Activity(second, PUSH, "a/x") for second in (0, 60)])
    assert [name for name, value in features.items() if value is None] == list(OPTIONAL_FEATURES)
    assert statistics(features, "DAAR") == statistics(features, "DCAT") == [None, None, 0, 0, None]


@given(st.lists(st.integers(0, 10**7), min_size=3, max_size=30))
def test_statistics_agree_with_numpy(seconds):
    features = compute_features([Activity(second, PUSH, "a/x") for second in sorted(seconds)])
    gaps = np.diff(sorted(seconds)) / 3600
    some = gaps[gaps > 0]
    gini = abs(some[:, None] - some).sum() / (2 * len(some) * some.sum()) if len(some) else 0
    low, median, high = np.quantile(gaps, [0.25, 0.5, 0.75])
    expected = [gaps.mean(), median, gaps.std(ddof=1), gini, high - low]
    assert statistics(features, "DCA") == pytest.approx(expected, abs=0.000501)


def _event(kind, second, repo, since, action, number, state, on, merged):
    subject = {
        "number": number,
        "state": state,
        "merged": merged,
        "html_url": f"/{repo}/{on}/{number}",
        "closed_at": stamp(second, since) if state == "closed" else None,
    }
    payload = {"issue": subject, "pull_request": subject, "ref_type": "tag", "ref": f"v{number}"}
    payload["release"] = {"tag_name": f"v{number}"}
    payload["review"] = {"state": "commented" if merged else "approved", "node_id": str(number)}
    action = "created" if kind == "PullRequestReview" else action
    return event(kind, second, repo, since, action=action, **payload)


KINDS = "Create Release Issues IssueComment PullRequest PullRequestReview PullRequestReviewComment"
# Few seconds, repositories and numbers, so that events collide and the rules have work to do.
events = st.builds(
    _event,
    st.sampled_from([*KINDS.split(), "Push"]),
    st.integers(0, 6),
    st.sampled_from(["a/x", "b/y"]),
    st.sampled_from([OLD, CURRENT]),
    st.sampled_from(["closed", "reopened", "opened", "merged"]),
    st.integers(1, 2),
    st.sampled_from(["closed", "open"]),
    st.sampled_from(["issues", "pull"]),
    st.booleans(),
)


@settings(max_examples=60)
@given(st.lists(events, min_size=4, max_size=16), st.randoms(use_true_random=False))
def test_order_and_repeats_in_a_feed_change_nothing(history, chance):
    expected = find_activities(read_events(history))
    assert len(expected) <= len(history) and expected == sorted(expected)
    shuffled = history + history[::2]
    chance.shuffle(shuffled)
    assert find_activities(read_events(shuffled)) == expected


def _places(value):
    for key, child in value.items():
        yield value, key
        if isinstance(child, dict):
            yield from _places(child)


JUNK = [None, True, 0, -1.5, 10**30, "", "x", "\ud800", "0001-01-01T00:00+23:59", [], [1], {"a": 1}]


@settings(max_examples=150)
@given(st.lists(events, min_size=2, max_size=4), st.data())
def test_any_value_in_any_field_gives_a_result_or_a_refusal(classifier, history, data):
    history = json.loads(json.dumps(history))
    parent, key = data.draw(st.sampled_from(list(_places(history[0]))))
    parent[key] = data.draw(st.sampled_from(JUNK))
    account = Account(login="kim", events=history)
    with suppress(BadInput):
        (result,) = classifier.classify_offline([account], EVERYTHING)["results"]
        assert result["type"] in ("Bot", "Human", "Unknown")
        json.dumps(result, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("login", "expected"),
    [
        ("helper[bot]", {"is_app": 1, "has_bot": 1, "ends_in_bot": 0, "length": 6}),
        ("DocsBot2", {"is_app": 0, "ends_in_bot": 1, "has_word_bot": 1, "words": 2, "digits": 1}),
        ("abbott", {"has_bot": 1, "ends_in_bot": 0, "has_word_bot": 0}),
        ("acme-ci_deployer", {"automation_words": 2, "separators": 2, "capitals": 0}),
        ("lucia", {"automation_words": 0}),
    ],
)
def test_login_features_tell_a_word_from_letters_inside_a_name(login, expected):
    found = dict(zip(LOGIN_FEATURES, login_features(login), strict=True))
    assert {name: found[f"login_{name}"] for name in expected} == expected
