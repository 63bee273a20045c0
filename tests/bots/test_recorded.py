"""Made-up histories against their recorded activities, features and verdicts.

After a deliberate change, `python -m tests.bots.test_recorded` records them again.
"""

import json
from pathlib import Path

import pytest

from comity.api.accounts import Account, BotOptions
from comity.bots.classifier import BotClassifier
from tests.bots.histories import CURRENT, OLD, bot_events, event, human_events, stamp

RECORDED = Path(__file__).with_name("recorded.json")


def maintainer_events(since):
    """Merges, closes with a comment and releases: actions that each make two events."""
    events = []
    for day in range(12):
        at, repo = day * 86_400 + day**3 * 37, ("acme/app", "acme/docs", "kim/lint")[day % 3]
        issue = {"number": day, "state": "closed", "closed_at": stamp(at + 900, since)}
        issue["html_url"] = f"/{repo}/issues/{day}"
        if since is OLD:
            merge = {"action": "closed", "pull_request": {"number": 50 + day, "merged": True}}
        else:
            merge = {"action": "merged", "pull_request": {"number": 50 + day}}
        events += [
            event("PullRequest", at, repo, since, **merge),
            event("Push", at + 1, repo, since),
            event("IssueComment", at + 900, repo, since, issue=issue),
            event("Issues", at + 900, repo, since, action="closed", issue=issue),
        ]
        if day % 4 == 0:
            events += [
                event("Create", at + 4000, repo, since, ref_type="tag", ref=f"v{day}"),
                event("Release", at + 4001, repo, since, release={"tag_name": f"v{day}"}),
            ]
    return events


HISTORIES = {
    "hourly pushes": bot_events(),
    "varied work": human_events(120, seed=3),
    "a few events": human_events(7, seed=1),
    "maintainer, old payloads": maintainer_events(OLD),
    "maintainer, current payloads": maintainer_events(CURRENT),
}


def answer(classifier, name):
    account = Account(login="kim", events=HISTORIES[name])
    return classifier.classify_offline([account], BotOptions(explain=True))["results"][0]


@pytest.mark.parametrize("name", HISTORIES)
def test_a_history_gives_its_recorded_answer(classifier, name):
    found, recorded = answer(classifier, name), json.loads(RECORDED.read_text())[name]
    for part in ("events", "activities", "features", "type"):
        assert found[part] == recorded[part]
    assert found["score"] == pytest.approx(recorded["score"], abs=1e-4)


if __name__ == "__main__":
    answers = {name: answer(BotClassifier(), name) for name in HISTORIES}
    RECORDED.write_text(json.dumps(answers, indent=1) + "\n")
