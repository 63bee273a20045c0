"""Real event lists against the activities and features that RABBIT computes for them."""

import json
from datetime import datetime

import pytest

from comity.bots.activities import find_activities
from comity.bots.events import read_events
from comity.bots.features import compute_features


@pytest.fixture(scope="module")
def cases(shared):
    files = sorted((shared / "cases" / "bot_events").glob("*.json"))
    assert files
    return {file.stem: json.loads(file.read_bytes()) for file in files}


def test_activities_equal_the_reference(cases):
    for name, case in cases.items():
        expected = [
            (datetime.fromisoformat(time).timestamp(), kind, repository)
            for time, kind, repository in case["expected_activities"]
        ]
        assert find_activities(read_events(case["events"])) == expected, name


def test_features_equal_the_reference_exactly(cases):
    for name, case in cases.items():
        if len(case["events"]) >= 5:
            features = compute_features(find_activities(read_events(case["events"])))
            assert features == case["expected_features_canonical_order"], name
