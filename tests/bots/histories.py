"""Made-up GitHub events."""

import itertools
import random
from datetime import UTC, datetime, timedelta

OLD = datetime(2024, 3, 1, tzinfo=UTC)
CURRENT = datetime(2026, 3, 1, tzinfo=UTC)
_ids = itertools.count(1000)


def stamp(second, since=OLD):
    return (since + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")


def event(type, second=0, repo="acme/app", since=OLD, **payload):
    return {
        "id": str(next(_ids)),
        "type": f"{type}Event",
        "repo": {"name": repo},
        "payload": payload,
        "created_at": stamp(second, since),
    }


def bot_events(count=60, seed=0):
    """A push to one repository every hour or few, on the hour. Newest first."""
    return [event("Push", 3600 * (1 + seed % 5) * i) for i in reversed(range(count))]


def human_events(count=60, seed=0):
    """Bursts of varied work across several owners' repositories. Newest first."""
    chance = random.Random(seed)
    repos = ["acme/app", "acme/docs", "kim/dotfiles", "tools/lint", "web/server", "data/frames"]
    events, second, repo = [], 0, repos[0]
    for number in range(count):
        if chance.random() < 0.3:
            second += chance.randrange(20_000, 250_000)
            repo = chance.choice(repos)
        second += chance.randrange(60, 2400)
        issue = {"number": number, "state": "open", "html_url": f"/{repo}/issues/{number}"}
        pull = {"number": number, "state": "open", "html_url": f"/{repo}/pull/{number}"}
        kind, payload = chance.choice(
            [
                ("Push", {}),
                ("Push", {}),
                ("Watch", {}),
                ("Fork", {}),
                ("Create", {"ref_type": "branch"}),
                ("Issues", {"action": "opened", "issue": issue}),
                ("IssueComment", {"issue": issue}),
                ("IssueComment", {"issue": pull}),
                ("PullRequest", {"action": "opened", "pull_request": pull}),
                ("PullRequestReview", {"action": "created", "review": {"state": "approved"}}),
                ("PullRequestReviewComment", {}),
            ]
        )
        events.append(event(kind, second, repo, **payload))
    return events[::-1]
