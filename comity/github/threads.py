"""Reading an issue, pull request or discussion with all its posts, through GraphQL."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from comity.github.client import GitHubClient
from comity.github.errors import NotFound

Node = dict[str, Any]
Source = Mapping[str, Any]
"""Where a post is, as a flag records it. An old flag or a reported link has no GraphQL ids."""

EVENTS = {
    "Issue": "issues",
    "PullRequest": "pull_request",
    "Discussion": "discussion",
    "IssueComment": "issue_comment",
    "PullRequestReview": "pull_request_review",
    "PullRequestReviewComment": "pull_request_review_comment",
    "DiscussionComment": "discussion_comment",
}
"""The webhook event for each type of post."""
OPENING_EVENTS = ("issues", "pull_request", "discussion")

_Tree = Mapping[str, "_Tree"]
# The lists of posts under each type of thread, and the lists under those.
_TREES: _Tree = {
    "Issue": {"comments": {}},
    "PullRequest": {"comments": {}, "reviews": {"comments": {}}},
    "Discussion": {"comments": {"replies": {}}},
}
_POST = """
fragment post on Comment {
  __typename id body createdAt lastEditedAt authorAssociation viewerDidAuthor
  author { __typename login }
  ... on Issue { url fullDatabaseId title number }
  ... on PullRequest { url fullDatabaseId title number }
  ... on Discussion { url databaseId title number }
  ... on IssueComment { url fullDatabaseId }
  ... on PullRequestReview { url fullDatabaseId submittedAt }
  ... on PullRequestReviewComment { url fullDatabaseId replyTo { id } }
  ... on DiscussionComment { url databaseId replyTo { id } }
}"""
_PAGE_INFO = "pageInfo { hasNextPage endCursor }"


async def thread_id(client: GitHubClient, source: Source) -> str:
    """The GraphQL id of the thread that holds a post."""
    if known := source.get("thread_node_id"):
        return str(known)
    owner, name = source["repository"].split("/")
    field = "discussion" if source["thread"] == "discussion" else "issueOrPullRequest"
    query = f"""query($owner: String!, $name: String!, $number: Int!) {{
      repository(owner: $owner, name: $name) {{
        {field}(number: $number) {{ ... on Node {{ id }} }}
      }}
    }}"""
    data = await client.graphql(query, owner=owner, name=name, number=source["number"])
    return str(data["repository"][field]["id"])


async def read_thread(client: GitHubClient, node_id: str) -> list[Node]:
    """The thread itself, which is also its opening post, and then the other posts by age."""
    lists = " ".join(f"... on {kind} {{ {_selection(tree)} }}" for kind, tree in _TREES.items())
    thread = await read_node(client, node_id, lists, _POST)
    posts = [post async for post in _below(client, thread, _TREES[thread["__typename"]])]
    return [thread, *sorted(posts, key=lambda post: post["createdAt"])]


async def read_posts(client: GitHubClient, source: Source) -> list[Node]:
    """As `read_thread`, for the thread that holds a post."""
    return await read_thread(client, await thread_id(client, source))


def find_post(posts: list[Node], source: Source) -> Node:
    """The post of a thread that `source` describes."""
    if source["event"] in OPENING_EVENTS:
        return posts[0]
    for post in posts:
        if (EVENTS[post["__typename"]], database_id(post)) == (source["event"], source["id"]):
            return post
    raise NotFound("The post was deleted on GitHub", 404)


def database_id(post: Node) -> int:
    """The id by which webhooks, links and the REST API know a post."""
    return int(post.get("fullDatabaseId") or post["databaseId"])


def root_id(post: Node) -> str:
    """In a review or a discussion, replies hang under a first comment. This is that comment."""
    return str((post.get("replyTo") or post)["id"])


def author(post: Node) -> str | None:
    """The login, or None if the account was deleted."""
    return (post["author"] or {}).get("login")


async def read_node(client: GitHubClient, node_id: str, fields: str, fragments: str = "") -> Node:
    """Some fields of any object."""
    query = f"query($id: ID!) {{ node(id: $id) {{ {fields} }} }} {fragments}"
    return dict((await client.graphql(query, id=node_id))["node"])


async def items(
    client: GitHubClient, parent: Node, field: str, fields: str, options: str = ""
) -> AsyncIterator[Node]:
    """Every item of one of an object's lists. `parent` may already hold the first page."""
    query = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {parent["__typename"]} {{
      {field}(first: 100, after: $after {options}) {{ {_PAGE_INFO} nodes {{ {fields} }} }}
    }} }} }} {_POST if "...post" in fields else ""}"""

    async def fetch(after: str | None) -> Node:
        return (await client.graphql(query, id=parent["id"], after=after))["node"][field]

    page = parent.get(field) or await fetch(None)
    while True:
        for item in filter(None, page["nodes"]):
            yield item
        if not page["pageInfo"]["hasNextPage"]:
            return
        page = await fetch(page["pageInfo"]["endCursor"])


def _selection(tree: _Tree) -> str:
    lists = (
        f"{field}(first: 100) {{ {_PAGE_INFO} nodes {{ {_selection(below)} }} }}"
        for field, below in tree.items()
    )
    return " ".join(["...post", *lists])


async def _below(client: GitHubClient, parent: Node, tree: _Tree) -> AsyncIterator[Node]:
    for field, below in tree.items():
        async for post in items(client, parent, field, _selection(below)):
            yield post
            async for reply in _below(client, post, below):
                yield reply
