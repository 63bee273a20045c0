"""What the stand-in for GitHub holds, and how it looks in webhooks and in GraphQL."""

import itertools
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from graphql import GraphQLError

from tests.github import descriptions

# For each type of post: its webhook event, its key in the payload, and its part of a link.
_KINDS = {
    "Issue": ("issues", "issue", "issues"),
    "PullRequest": ("pull_request", "pull_request", "pull"),
    "Discussion": ("discussion", "discussion", "discussions"),
    "IssueComment": ("issue_comment", "comment", "issuecomment-"),
    "PullRequestReview": ("pull_request_review", "review", "pullrequestreview-"),
    "PullRequestReviewComment": ("pull_request_review_comment", "comment", "discussion_r"),
    "DiscussionComment": ("discussion_comment", "comment", "discussioncomment-"),
}
_ids = itertools.count(5_000_000)


def timestamp(**ago):
    return (datetime.now(UTC) - timedelta(**ago)).strftime("%Y-%m-%dT%H:%M:%SZ")


def refusal(kind, message):
    return GraphQLError(message, extensions={"type": kind})


def found(thing):
    if thing is None:
        raise refusal("NOT_FOUND", "Could not resolve to a node.")
    return thing


def _account(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "type": kind, "id": zlib.crc32(login.encode())}


def _actor(login):
    return {"__typename": _account(login)["type"], "login": login.removesuffix("[bot]")}


def connection(things):
    """A GraphQL list, in pages of at most the stand-in's `page_size`."""

    def page(info, first=None, last=None, after=None, orderBy=None, **_):
        if not 1 <= (first or last or 0) <= 100:
            raise descriptions.Mismatch(f"{info.field_name} needs `first` or `last`, up to 100")
        listed = list(things)
        if orderBy == {"field": "UPDATED_AT", "direction": "DESC"}:
            listed.sort(key=lambda thread: thread.last_activity, reverse=True)
        start = max(len(listed) - last, 0) if last else int(after or 0)
        end = start + (last or min(first, info.context.page_size))
        nodes = [one if isinstance(one, dict) else one.node() for one in listed[start:end]]
        return {
            "nodes": nodes,
            "pageInfo": {"hasNextPage": end < len(listed), "endCursor": str(end)},
        }

    return page


@dataclass(eq=False)
class Repository:
    name: str
    private: bool = False
    id: int = field(default_factory=_ids.__next__)
    threads: dict = field(default_factory=dict)
    labels: set = field(default_factory=set)

    @property
    def node_id(self):
        return f"R_{self.id}"

    def label(self, name):
        return {"id": f"LA_{name}", "name": name} if name in self.labels else None

    def described(self):
        owner, name = self.name.split("/")
        place = {"full_name": self.name, "html_url": f"https://github.com/{self.name}"}
        ids = {"id": self.id, "node_id": self.node_id}
        return {**ids, **place, "name": name, "owner": _account(owner), "private": self.private}

    def node(self):
        def among(*kinds):
            return [thread for thread in self.threads.values() if thread.kind in kinds]

        def numbered(*kinds):
            by_number = {thread.number: thread for thread in among(*kinds)}
            return lambda _, number: found(by_number.get(number)).node()

        return {
            "__typename": "Repository",
            "id": self.node_id,
            "databaseId": self.id,
            "nameWithOwner": self.name,
            "isPrivate": self.private,
            "label": lambda _, name: self.label(name),
            "issueOrPullRequest": numbered("Issue", "PullRequest"),
            "discussion": numbered("Discussion"),
            "issues": connection(among("Issue")),
            "pullRequests": connection(among("PullRequest")),
            "discussions": connection(among("Discussion")),
        }


@dataclass(eq=False, repr=False)
class Post:
    """A thread's opening post stands for the thread, and has its number, lock, labels and posts.

    `hidden` is the reason, or None. `history` has who locked the thread, or added which label.
    """

    kind: str
    repository: Repository
    body: str
    author: str = "writer"
    role: str = "NONE"
    created_at: str = field(default_factory=timestamp)
    updated_at: str = ""
    id: int = field(default_factory=_ids.__next__)
    thread: "Post" = None
    reply_to: "Post" = None
    review: "Post" = None
    hidden: str = None
    title: str = "The build fails"
    number: int = None
    locked: bool = False
    labels: set = field(default_factory=set)
    history: list = field(default_factory=list)
    posts: list = field(default_factory=list)

    def __post_init__(self):
        self.thread, self.updated_at = self.thread or self, self.updated_at or self.created_at
        self.event, self.key, self._in_link = _KINDS[self.kind]
        self.node_id = f"{self.kind}_{self.id}"

    @property
    def url(self):
        if self.thread is self:
            return f"https://github.com/{self.repository.name}/{self._in_link}/{self.number}"
        return f"{self.thread.url}#{self._in_link}{self.id}"

    @property
    def last_activity(self):
        return max(post.updated_at for post in [self, *self.posts])

    def lock(self, by):
        self.locked = True
        self.history.append({"__typename": "LockedEvent", "actor": _actor(by)})

    def add_label(self, name, by):
        self.repository.labels.add(name)
        self.labels.add(name)
        label = self.repository.label(name)
        self.history.append({"__typename": "LabeledEvent", "actor": _actor(by), "label": label})

    def described(self):
        """As REST and webhooks show it."""
        fields = {"id": self.id, "node_id": self.node_id, "html_url": self.url, "body": self.body}
        fields |= {"user": _account(self.author), "author_association": self.role}
        if self.kind == "PullRequestReview":
            return fields | {"submitted_at": self.created_at, "state": "commented"}
        fields |= {"created_at": self.created_at, "updated_at": self.updated_at}
        if self.thread is self:
            return fields | {"number": self.number, "title": self.title, "locked": self.locked}
        return fields

    def payload(self, action=None):
        """The whole body of its webhook. Without an `action`, the one for a new post."""
        first = {"issue": "opened", "pull_request": "opened", "review": "submitted"}
        action, thread = action or first.get(self.key, "created"), self.thread
        payload = {"action": action, "sender": _account(self.author)}
        payload |= {"repository": self.repository.described(), self.key: self.described()}
        if (self.kind, thread.kind) == ("IssueComment", "PullRequest"):
            # Here GitHub shows the pull request as an issue, which has another id.
            as_issue = {"id": thread.id * 100, "pull_request": {"html_url": thread.url}}
            payload["issue"] = thread.described() | as_issue
        else:
            payload[thread.key] = thread.described()
        if action == "edited":
            payload["changes"] = {"body": {"from": "An earlier text."}}
        return descriptions.webhook(self.event, action).completed(payload)

    def node(self):
        def under(kind, **same):
            posts = (post for post in self.thread.posts if post.kind == kind)
            return connection([post for post in posts if same.items() <= vars(post).items()])

        comments = {
            "Discussion": ("DiscussionComment", {"reply_to": None}),
            "PullRequestReview": ("PullRequestReviewComment", {"review": self}),
        }
        kind, same = comments.get(self.kind, ("IssueComment", {}))
        return {
            "__typename": self.kind,
            "id": self.node_id,
            "databaseId": self.id,
            "fullDatabaseId": str(self.id),
            "url": self.url,
            "body": self.body,
            "title": self.title,
            "number": self.number,
            "author": _actor(self.author),
            "authorAssociation": self.role,
            "viewerDidAuthor": lambda info: info.context.viewer == self.author,
            "createdAt": self.created_at,
            "submittedAt": self.created_at,
            "lastEditedAt": self.updated_at if self.updated_at != self.created_at else None,
            "updatedAt": self.last_activity,
            "isMinimized": self.hidden is not None,
            "minimizedReason": self.hidden,
            "locked": self.locked,
            "labels": connection(map(self.repository.label, self.labels)),
            "timelineItems": connection(self.history),
            "repository": lambda _: self.repository.node(),
            "replyTo": lambda _: self.reply_to and self.reply_to.node(),
            "comments": lambda info, **page: under(kind, **same)(info, **page),
            "reviews": lambda info, **page: under("PullRequestReview")(info, **page),
            "replies": lambda info, **page: under(self.kind, reply_to=self)(info, **page),
        }
