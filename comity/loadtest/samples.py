"""Made-up comments, threads and accounts of realistic size. The same seed gives the same ones."""

import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import count, cycle, islice
from random import Random
from typing import Any

_SLOT = re.compile(r"\{(\w+)\}")
_START = datetime(2025, 1, 6, tzinfo=UTC)
THREAD_MESSAGES = 8
_ACCOUNT_EVENTS = 100


def comments(total: int, seed: int = 0) -> list[str]:
    """Distinct review comments: most have a sentence or two, a few are long, some are rude."""
    random = Random(seed)
    phrases = tomllib.loads((files(__package__) / "phrases.toml").read_text(encoding="utf-8"))

    def fill(slot: re.Match[str]) -> str:
        if slot[1] == "number":
            return str(random.randrange(2, 5000))
        return str(random.choice(phrases["slots"][slot[1]]))

    found: dict[str, None] = {}
    while len(found) < total:
        found[_SLOT.sub(fill, _template(phrases, random))] = None
    # Short comments run out first, so the order of finding them drifts towards long ones.
    return random.sample(list(found), total)


def _template(phrases: dict[str, Any], random: Random) -> str:
    if random.random() < 0.4:
        return " ".join(random.sample(phrases["short"], random.randint(1, 3)))
    length = min(30, max(1, round(random.lognormvariate(0.2, 0.7))))
    kinds = random.choices(("technical", "friendly", "rude"), (85, 10, 5), k=length)
    paragraphs = [" ".join(random.choice(phrases[kind]) for kind in kinds)]
    if random.random() < 0.1:
        paragraphs.insert(random.randrange(2), random.choice(phrases["blocks"]))
    return "\n\n".join(paragraphs)


def threads(texts: Iterator[str]) -> Iterator[dict[str, Any]]:
    """Conversations between an author and two reviewers, from an endless supply of texts."""
    authors = cycle(("author", "reviewer-1", "author", "reviewer-2"))
    while True:
        some = islice(texts, THREAD_MESSAGES)
        yield {"messages": [{"author": next(authors), "text": text} for text in some]}


def accounts(seed: int = 0) -> Iterator[dict[str, Any]]:
    """Endless accounts with a page of events each, so that the service never asks GitHub."""
    random = Random(seed)
    for number in count():
        login = f"account-{number}"
        repositories = random.randint(1, 12)
        mean_gap_s = random.choice((300, 3_600, 30_000))
        moment = _START
        events = []
        for index in range(_ACCOUNT_EVENTS):
            moment += timedelta(seconds=3 + random.expovariate(1 / mean_gap_s))
            repository = random.randrange(repositories)
            name = f"owner-{repository % 3}/project-{repository}"
            kind, payload = _event(name, index + 1, random)
            events.append(
                {
                    "id": str(number * _ACCOUNT_EVENTS + index + 1),
                    "type": kind,
                    "actor": {"id": number + 1, "login": login},
                    "repo": {"id": repository + 1, "name": name},
                    "payload": payload,
                    "created_at": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
                }
            )
        yield {"login": login, "events": events[::-1]}


def _event(repository: str, number: int, random: Random) -> tuple[str, dict[str, Any]]:
    item = {"id": number, "number": number, "state": "open"}
    url = f"https://github.com/{repository}/issues/{number}"
    issue = {**item, "comments": 0, "closed_at": None, "html_url": url}
    pull = {"number": number, "pull_request": {**item, "merged": False}}
    review = {"id": number, "node_id": f"review-{number}", "state": "approved"}
    choices: list[tuple[str, dict[str, Any]]] = [
        ("PushEvent", {"push_id": number}),
        ("IssueCommentEvent", {"action": "created", "issue": issue, "comment": {"id": number}}),
        ("PullRequestEvent", {"action": "opened", **pull}),
        ("PullRequestReviewEvent", {"action": "created", "review": review, **pull}),
        ("IssuesEvent", {"action": "opened", "issue": issue}),
        ("CreateEvent", {"ref": f"branch-{number}", "ref_type": "branch"}),
    ]
    return random.choices(choices, (5, 4, 2, 2, 1, 1))[0]
