"""Storing a repository's past posts as if they had been delivered, for the service to score."""

import json
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict, dataclass, field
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
_THREAD_KEYS = {"Issue": "issue", "PullRequest": "pull_request", "Discussion": "discussion"}


@dataclass
class Progress:
    """`known` counts the threads that an earlier scan read, and that have not changed since."""

    repository: str = ""
    threads: int = 0
    known: int = 0
    posts: int = 0
    left_out: list[str] = field(default_factory=list)


@dataclass
class Scan:
    """Each thread is stored in one transaction with a note that it was read, so a scan resumes."""

    github: GitHub
    database: Database
    policies: Policies
    period: timedelta
    on_progress: Callable[[Progress], None]
    progress: Progress = field(default_factory=Progress)

    async def run(self, target: str) -> None:
        """Read `OWNER/NAME`, or every repository of `OWNER` that Comity has access to."""
        since = datetime.now(UTC) - self.period
        async for repository in self._repositories(target):
            self.progress.repository = name = repository["nameWithOwner"]
            try:
                client = await self.github.client(name)
            except NotInstalled:
                self.progress.left_out.append(name)
                continue
            for listing in ("issues", "pullRequests", "discussions"):
                async for thread in items(
                    client, repository, listing, "id updatedAt", _LATEST_FIRST
                ):
                    if datetime.fromisoformat(thread["updatedAt"]) < since:
                        break
                    await self._store(client, repository, thread, since)
                    self.on_progress(self.progress)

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
        async for one in items(
            client, account, "repositories", _REPOSITORY, "ownerAffiliations: OWNER"
        ):
            yield one

    async def _store(
        self, client: GitHubClient, repository: Node, thread: Node, since: datetime
    ) -> None:
        policy = self.policies.of(repository["nameWithOwner"])
        # With a longer period or another policy, the same thread can give other flags.
        rules = json.dumps(asdict(policy), default=sorted)
        mark = "scan_" + history.digest(f"{thread} {self.period} {rules}")
        with self.database.reading() as connection:
            if history.is_delivered(connection, mark):
                self.progress.known += 1
                return
        try:
            posts = await read_thread(client, thread["id"])
        except NotFound:
            return  # It was deleted a moment ago.
        with self.database.writing() as connection:
            for node in posts:
                if datetime.fromisoformat(node["createdAt"]) >= since:
                    post = _as_delivered(repository, posts[0], node)
                    key = "verdict_" + history.digest(f"{node['id']} {post.texts} {rules}")
                    if not history.is_delivered(connection, key):
                        skipped = deliveries.accept(connection, key, post, policy, scanned=True)
                        self.progress.posts += not skipped
            history.note_delivery(connection, mark)
        self.progress.threads += 1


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
