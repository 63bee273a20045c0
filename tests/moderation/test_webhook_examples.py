"""Every example of the npm package @octokit/webhooks-examples."""

import copy
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from comity.moderation import deliveries
from comity.moderation.platforms.github import read_github
from comity.moderation.store.database import Database
from tests.integrations.callers import ABUSIVE, deliver
from tests.moderation.desk import Desk
from tests.moderation.site import ONE_DATABASE, new_repository

INSTALLED = Path(__file__).resolve().parents[2] / ".tools/node_modules/@octokit/webhooks-examples"
WRITTEN = {
    "commit_comment": "comment",
    "discussion": "discussion",
    "discussion_comment": "comment",
    "issue_comment": "comment",
    "issues": "issue",
    "pull_request": "pull_request",
    "pull_request_review": "review",
    "pull_request_review_comment": "comment",
}
WRITING = {"opened", "created", "submitted", "edited"}
MOVING = {"deleted", "transferred", "renamed", "privatized", "publicized"}


@pytest.fixture(scope="module")
def examples():
    index = Path(os.environ.get("COMITY_WEBHOOK_EXAMPLES", INSTALLED), "api.github.com/index.json")
    if not index.is_file():
        pytest.skip("@octokit/webhooks-examples is absent; `make test` installs it with npm")
    events = json.loads(index.read_bytes())
    return [(event["name"], payload) for event in events for payload in event["examples"]]


def expected_outcome(event, payload):
    if event not in (*WRITTEN, "repository"):
        return "ignored_event"
    if payload["action"] in MOVING:
        return "moved"
    if event == "repository" or payload["action"] not in WRITING:
        return "ignored_action"
    written = payload[WRITTEN[event]]
    return "scored" if written["body"] or written.get("title") else "no_text"


def test_every_example_is_stored_or_skipped_for_the_right_reason(examples, tmp_path):
    outcomes = Counter()
    with Database(str(tmp_path / "comity.db")) as database:
        desk = Desk(database)
        for number, (event, payload) in enumerate(examples):
            delivery, expected = read_github(event, payload), expected_outcome(event, payload)
            policy = desk.policies.of("")
            if not isinstance(delivery, str):
                delivery = desk.write(deliveries.accept, str(number), delivery, policy)

            assert delivery == (None if expected in ("scored", "moved") else expected), event
            outcomes[expected] += 1
        assert len(desk.jobs("score")) == outcomes["scored"] == 34
    assert outcomes["no_text"] == 3 and outcomes["moved"] and outcomes.total() == 329


@ONE_DATABASE
def test_abuse_put_into_any_example_is_flagged_in_the_right_place(site, examples):
    seen = set()
    for event, original in examples:
        if expected_outcome(event, original) not in ("scored", "no_text"):
            continue
        payload = copy.deepcopy(original)
        written = payload[WRITTEN[event]]
        written |= {"body": ABUSIVE, "id": 10**9 + len(seen)}
        name = payload["repository"]["full_name"] = new_repository()
        payload["repository"]["id"] = written["id"]
        thread = payload.get("issue") or payload.get("pull_request") or payload.get("discussion")
        if thread:
            thread["node_id"] = site.github.thread(name, thread["number"]).node_id

        assert deliver(site.service, event, payload, secret="wrong").status_code == 401
        verdict = site.verdict(deliver(site.service, event, payload))

        assert verdict["results"]["body"]["toxicity"]["label"] == "toxic"
        assert verdict["source"]["url"] == written["html_url"]
        assert verdict["source"]["author"] == written["user"]["login"]
        assert verdict["source"]["node_id"] == written["node_id"]
        assert not thread or site.is_labelled(name, thread["number"]), event
        seen.add(verdict["id"])
    assert len(seen) >= len(WRITTEN)
