"""A service with a database, the outside services around it, and its users' calls."""

import copy
import itertools
import zlib
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from sqlalchemy import select

from comity.moderation.store.database import Database
from comity.moderation.store.schema import jobs, metadata
from tests.github.stand_in import GitHubStandIn
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE
from tests.loopback import Loopback, Reply
from tests.servers import PATIENCE_S, Service, wait_until

MODERATOR_KEY = "key-of-the-lead"
SECOND_KEY = "key-without-a-name"

_numbers = itertools.count(1)
_client = httpx.Client(timeout=PATIENCE_S, headers={"Connection": "close"})


ONE_DATABASE = pytest.mark.parametrize("new_location", ["sqlite"], indirect=True)
"""For a test of something that does not depend on the kind of database."""


class LabellingGitHub(GitHubStandIn):
    """It also has any issue that is asked for by number, so a delivery needs no preparation."""

    down = False

    def respond(self, seen):
        if self.down:
            return Reply(502)
        asked = (seen.body or {}).get("variables") or {}
        if {"owner", "name", "number"} <= asked.keys():
            self.thread(f"{asked['owner']}/{asked['name']}", asked["number"])
        return super().respond(seen)

    def thread(self, repository, number):
        known = self.repository(repository).threads.get(number)
        return known or self.open(repository, number=number)


class Receiver(Loopback):
    """The operator's callback. `requests` lacks those that came while it was `down`."""

    def __init__(self):
        super().__init__()
        self.down, self.refused = False, 0

    def answer(self, seen):
        if self.down:
            self.refused += 1
            return Reply(503)
        return super().answer(seen)

    def respond(self, seen):
        return Reply(200)

    def about(self, repository):
        bodies = (request.body for request in list(self.requests))
        return [body for body in bodies if body["source"].get("repository") == repository]


def environment(location, github, receiver):
    return {
        "COMITY_DATABASE": location,
        "COMITY_API_KEYS": callers.KEY,
        "COMITY_MODERATOR_KEYS": f"lead:{MODERATOR_KEY}, {SECOND_KEY}\n",
        "COMITY_GITHUB_API_URL": github.url,
        "COMITY_GITHUB_TOKEN": "token-for-labels",
        "COMITY_GITHUB_WRITE_PAUSE_S": 0,
        "COMITY_GITHUB_LABEL": callers.LABEL,
        "COMITY_GITHUB_WEBHOOK_SECRET": callers.GITHUB_SECRET,
        "COMITY_GITLAB_WEBHOOK_SECRET": callers.GITLAB_SECRET,
        "COMITY_WEBHOOK_CALLBACK_URL": receiver.url,
        "COMITY_WEBHOOK_CALLBACK_SECRET": callers.CALLBACK_SECRET,
        "COMITY_WEBHOOK_TIMEOUT_S": PATIENCE_S,
    }


def new_repository(owner="acme"):
    return f"{owner}/project-{next(_numbers)}"


def comment(repository, body=ABUSIVE, *, number=7, author="writer"):
    """GitHub's event for a new comment."""
    comment_id, user = next(_numbers), {"login": author, "type": "User"}
    return {
        "action": "created",
        "repository": {"id": zlib.crc32(repository.encode()), "full_name": repository},
        "sender": user,
        "issue": {"id": 1_000_000 + number, "number": number},
        "comment": {
            "id": comment_id,
            "body": body,
            "user": user,
            "html_url": f"https://github.com/{repository}/issues/{number}#issuecomment-{comment_id}",
            "updated_at": "2026-01-02T03:00:00Z",
        },
    }


def edited(payload, body, minute=1):
    changed = copy.deepcopy(payload) | {"action": "edited"}
    changed["comment"] |= {"body": body, "updated_at": f"2026-01-02T03:{minute:02}:00Z"}
    return changed


def deleted(payload):
    return payload | {"action": "deleted"}


@dataclass
class Site:
    service: Service
    location: str
    database: Database
    github: LabellingGitHub
    receiver: Receiver
    policy: Path = None

    def call(self, method, path, body=None, *, key=MODERATOR_KEY, **query):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        url = self.service.url + path
        return _client.request(method, url, json=body, params=query, headers=headers)

    def get(self, path, **query):
        return self.call("GET", path, **query).raise_for_status().json()

    def post(self, path, body, **options):
        return self.call("POST", path, body, **options).raise_for_status().json()

    def deliver(self, *payloads, event="issue_comment", wait=True):
        for payload in payloads:
            response = callers.deliver(self.service, event, payload)
            assert (response.status_code, response.json()["status"]) == (202, "queued")
        if wait:
            self.settle()

    def deliver_note(self, payload, token=callers.GITLAB_SECRET):
        headers = {"X-Gitlab-Token": token}
        response = callers.post(self.service, "/webhooks/gitlab", json=payload, headers=headers)
        self.settle()
        return response

    def verdict(self, response):
        """What the callback received for a delivery."""
        assert response.status_code == 202, response.text
        self.settle()
        bodies = [request.body for request in self.receiver.requests]
        return next(body for body in bodies if body["id"] == response.json()["id"])

    def settle(self, *kinds):
        """Wait until no job is left, or none of these kinds."""

        def done():
            with self.database.reading() as connection:
                left = set(connection.scalars(select(jobs.c.kind).distinct()))
            return not (left & set(kinds) if kinds else left)

        wait_until(done)

    def failing(self):
        """The jobs that keep failing. Asking hurries their next attempts."""
        self.post("/v1/review/failures/retry", {})
        return self.get("/v1/review/failures")["jobs"]

    def flags(self, repository, status="open", **query):
        return self.get("/v1/flags", repository=repository, status=status, **query)["flags"]

    def decide(self, flag, decision, **fields):
        decided = self.post(f"/v1/flags/{flag['id']}/decision", {"decision": decision, **fields})
        self.settle()
        return decided

    def is_labelled(self, repository, number=7):
        return callers.LABEL in self.github.thread(repository, number).labels

    def stored(self):
        """Every row of every table, as text."""
        with self.database.reading() as connection:
            return str([connection.execute(select(t)).all() for t in metadata.sorted_tables])
