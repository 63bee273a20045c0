"""Every example of the npm package @octokit/webhooks-examples."""

import copy
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from tests.integrations.callers import ABUSIVE, deliver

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


@pytest.fixture(scope="module")
def examples():
    index = Path(os.environ.get("COMITY_WEBHOOK_EXAMPLES", INSTALLED), "api.github.com/index.json")
    if not index.is_file():
        pytest.skip("@octokit/webhooks-examples is absent; `make test` installs it with npm")
    events = json.loads(index.read_bytes())
    return [(event["name"], payload) for event in events for payload in event["examples"]]


def expected_outcome(event, payload):
    if event not in WRITTEN:
        return "ignored_event"
    if payload["action"] not in WRITING:
        return "ignored_action"
    written = payload[WRITTEN[event]]
    return "scored" if written["body"] or written.get("title") else "no_text"


def test_every_example_is_scored_or_skipped_for_the_right_reason(guarded, github, examples):
    outcomes = Counter()
    for event, payload in examples:
        name = payload.get("repository", {}).get("full_name")
        thread = payload.get("issue") or payload.get("pull_request") or {}
        github.serve(f"/repos/{name}/issues/{thread.get('number')}/labels", [], method="POST")

        answer = deliver(guarded, event, payload).raise_for_status().json()

        outcome = answer.get("reason", answer["status"])
        assert outcome == expected_outcome(event, payload), (event, payload.get("action"))
        outcomes[outcome] += 1
    assert outcomes == {"scored": 34, "no_text": 3, "ignored_action": 63, "ignored_event": 229}


def test_abuse_put_into_any_example_is_flagged_in_the_right_place(guarded, github, examples):
    seen = set()
    for event, original in examples:
        if expected_outcome(event, original) not in ("scored", "no_text"):
            continue
        payload = copy.deepcopy(original)
        written = payload[WRITTEN[event]]
        written["body"] = ABUSIVE
        thread = payload.get("issue") or payload.get("pull_request")
        name = payload["repository"]["full_name"]
        labelled = [f"/repos/{name}/issues/{thread['number']}/labels"] if thread else []
        for path in labelled:
            github.serve(path, [], method="POST")
        github.requests.clear()

        assert deliver(guarded, event, payload, secret="wrong").status_code == 401
        verdict = deliver(guarded, event, payload).raise_for_status().json()["verdict"]

        assert verdict["results"]["body"]["toxicity"]["label"] == "toxic"
        assert verdict["source"]["url"] == written["html_url"]
        assert verdict["source"]["author"] == written["user"]["login"]
        paths = [request.path for request in github.requests]
        assert paths == ([] if verdict["id"] in seen else labelled), event
        seen.add(verdict["id"])
    assert len(seen) >= len(WRITTEN)
