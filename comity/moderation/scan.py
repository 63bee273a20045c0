"""Storing a repository's past posts as if they had been delivered, for the service to score."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from comity.errors import BadInput
from comity.github import GitHub, GitHubClient, NotFound
from comity.github.errors import NotInstalled
from comity.github.threads import EVENTS, Node, database_id, items, read_thread
from comity.moderation import deliveries
from comity.moderation.platforms.github import read_github
from comity.moderation.policy import Policies
from comity.moderation.posts import Post
from comity.moderation.store import history
from comity.moderation.store.database import Database

_REPOSITORY = "__typename id databaseId nameWithOwner isPrivate"
_LATEST_FIRST = "orderBy: {field: UPDATED_AT, direction: DESC}"
_OWN = "ownerAffiliations: OWNER"
_THREAD_KEYS = {"Issue": "issue", "PullRequest": "pull_request", "Discussion": "discussion"}


@dataclass
class Scan:
    """Each thread is stored in one transaction with a note that it was read, so a scan resumes.

    `counts` has the `threads` read, the `posts` stored, and the threads `known` from before.
    """

    github: GitHub
    database: Database
    policies: Policies
    period: timedelta
    counts: Counter[str] = field(default_factory=Counter)

    async def run(self, target: str, say: Callable[[str], None]) -> AsyncIterator[Counter[str]]:
        """Read `OWNER/NAME`, or all that `OWNER` has. Gives the counts after each thread."""
        since = datetime.now(UTC) - self.period
        async for repository in self._repositories(target):
            try:
                client = await self.github.client(repository["nameWithOwner"])
            except NotInstalled as error:
                say(error.message)
                continue
            say(f"Reading {repository['nameWithOwner']}")
            for kind in ("issues", "pullRequests", "discussions"):
                async for thread in items(client, repository, kind, "id updatedAt", _LATEST_FIRST):
                    if datetime.fromisoformat(thread["updatedAt"]) < since:
                        break
                    await self._store(client, repository, thread, since)
                    yield self.counts

    async def _repositories(self, target: str) -> AsyncIterator[Node]:
        client, (owner, _, name) = await self.github.client(target), target.partition("/")
        absent = BadInput(f"GitHub has no {target}, or Comity may not see it")
        if name:
            query = f"""query($owner: String!, $name: String!) {{
              repository(owner: $owner, name: $name) {{ {_REPOSITORY} }}
            }}"""
            try:
                yield (await client.graphql(query, owner=owner, name=name))["repository"]
            except NotFound:
                raise absent from None
            return
        query = "query($owner: String!) { repositoryOwner(login: $owner) { __typename id } }"
        if (account := (await client.graphql(query, owner=owner))["repositoryOwner"]) is None:
            raise absent
        async for one in items(client, account, "repositories", _REPOSITORY, _OWN):
            yield one

    async def _store(
        self, client: GitHubClient, repository: Node, thread: Node, since: datetime
    ) -> None:
        policy = self.policies.of(repository["nameWithOwner"])
        # With a longer period or another policy, the same thread can give other flags.
        mark = "scan_" + history.digest(f"{thread} {self.period} {policy}")
        with self.database.reading() as connection:
            if history.is_delivered(connection, mark):
                self.counts["known"] += 1
                return
        try:
            posts = await read_thread(client, thread["id"])
        except NotFound:
            return  # It was deleted a moment ago.
        with self.database.writing() as connection:
            for node in posts:
                if datetime.fromisoformat(node["createdAt"]) >= since:
                    post = _as_delivered(repository, posts[0], node)
                    key = "verdict_" + history.digest(f"{node['id']} {post.texts} {policy}")
                    if not history.is_delivered(connection, key):
                        skipped = deliveries.accept(connection, key, post, policy, scanned=True)
                        self.counts["posts"] += not skipped
            history.note_delivery(connection, mark)
        self.counts["threads"] += 1


def _as_delivered(repository: Node, thread: Node, node: Node) -> Post:
    """The post, by way of the webhook that announced it, so that both give it the same key."""

    def item(one: Node) -> Node:
        author = one["author"] or {}
        return {
            "id": database_id(one),
            "node_id": one["id"],
            "html_url": one["url"],
            "user": {"login": author.get("login"), "type": author.get("__typename")},
            "author_association": one["authorAssociation"],
            # In webhooks, every version of a review has the time of its submission.
            "updated_at": one.get("submittedAt") or one["lastEditedAt"] or one["createdAt"],
            **{name: one.get(name) for name in ("number", "title", "body")},
        }

    kind, thread_kind = node["__typename"], thread["__typename"]
    payload = {
        "action": "created",
        "repository": {
            "id": repository["databaseId"],
            "full_name": repository["nameWithOwner"],
            "private": repository["isPrivate"],
        },
        "issue": item(thread) | {"pull_request": thread_kind == "PullRequest"},
        _THREAD_KEYS[thread_kind]: item(thread),
        "review" if kind == "PullRequestReview" else "comment": item(node),
    }
    post = read_github(EVENTS[kind], payload)
    assert isinstance(post, Post), "these events and this action always give a post"
    return post
