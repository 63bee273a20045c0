"""A service with a database, the outside services around it, and its users' calls."""

import copy
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass

import httpx
from sqlalchemy import select

from comity.moderation.store.database import Database
from comity.moderation.store.schema import jobs, metadata
from tests.bots.github_stand_in import GitHubStandIn, Reply
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE
from tests.servers import PATIENCE_S, Service, wait_until

MODERATOR_KEY = "key-of-the-lead"
SECOND_KEY = "key-without-a-name"

_numbers = itertools.count(1)
_client = httpx.Client(timeout=PATIENCE_S, headers={"Connection": "close"})


class LabellingGitHub(GitHubStandIn):
    """Keeps each issue's labels, by repository and number."""

    def __init__(self):
        super().__init__()
        self.labels = defaultdict(set)

    def answer(self, seen):
        self.requests.append(seen)
        route = r"/repos/(.+)/issues/(\d+)/labels/?(.*)"
        repository, number, name = re.fullmatch(route, seen.path).groups()
        labels = self.labels[repository, int(number)]
        if seen.method == "POST":
            labels.update(seen.body["labels"])
        elif name in labels:
            labels.remove(name)
        else:
            return Reply(404, {"message": "Label does not exist"})
        return Reply(200, [{"name": label} for label in labels])


class Receiver(GitHubStandIn):
    """The operator's callback. `requests` has only those that it accepted."""

    def __init__(self):
        super().__init__()
        self.down, self.refused = False, 0

    def answer(self, seen):
        if self.down:
            self.refused += 1
            return Reply(503)
        self.requests.append(seen)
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
        "repository": {"full_name": repository},
        "sender": user,
        "issue": {"id": 1_000_000 + number, "number": number},
        "comment": {
            "id": comment_id,
            "body": body,
            "user": user,
            "html_url": f"https://git.example/{repository}/issues/{number}#issuecomment-{comment_id}",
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

    def settle(self, *kinds):
        """Wait until no job is left, or none of these kinds."""

        def done():
            with self.database.reading() as connection:
                left = set(connection.scalars(select(jobs.c.kind).distinct()))
            return not (left & set(kinds) if kinds else left)

        wait_until(done)

    def flags(self, repository, status="open", **query):
        return self.get("/v1/flags", repository=repository, status=status, **query)["flags"]

    def decide(self, flag, decision, **fields):
        decided = self.post(f"/v1/flags/{flag['id']}/decision", {"decision": decision, **fields})
        self.settle()
        return decided

    def is_labelled(self, repository, number=7):
        return callers.LABEL in self.github.labels[repository, number]

    def stored(self):
        """Every row of every table, as text."""
        with self.database.reading() as connection:
            return str([connection.execute(select(t)).all() for t in metadata.sorted_tables])
