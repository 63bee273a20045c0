"""Hiding a post, replying to it, and locking or labelling its thread, and undoing each.

An action says how things should be. It looks at GitHub first and writes only if they differ, so
it can be repeated after a time-out or a crash without being done twice.
"""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

from comity.github import threads
from comity.github.client import GitHubClient
from comity.github.errors import GitHubError, NotFound, RateLimited
from comity.github.threads import Node, Source, database_id, find_post, read_posts, root_id

Claim = Callable[[bool], Awaitable[None]]
"""Stores durably whether a change is Comity's own."""

_HISTORY = """timelineItems(last: 100, itemTypes: [LOCKED_EVENT, LABELED_EVENT]) { nodes {
  __typename
  ... on LockedEvent { actor { login } }
  ... on LabeledEvent { actor { login } label { id } }
} }"""
_THREAD = f"""query($id: ID!, $label: String!) {{
  viewer {{ login }}
  node(id: $id) {{
    __typename id
    ... on Lockable {{ locked }}
    ... on Labelable {{ labels(first: 100) {{ nodes {{ id }} }} }}
    ... on RepositoryNode {{ repository {{ nameWithOwner label(name: $label) {{ id }} }} }}
    ... on Issue {{ {_HISTORY} }}
    ... on PullRequest {{ {_HISTORY} }}
  }}
}}"""


class Change(NamedTuple):
    """One action on a post or its thread. `name` is that of the label or the saved reply.

    `detail` is the reply's text, or `spam` or `abuse` as the reason to hide or lock.
    """

    source: Source
    action: Literal["reply", "hide", "lock", "label"]
    name: str = ""
    detail: str = ""


class _Found(NamedTuple):
    """Whether the action is in effect, how to flip that, and if someone else visibly did it."""

    present: bool
    flip: Callable[[], Awaitable[object]]
    by_others: bool = False


def offered(source: Source) -> list[Literal["reply", "hide", "lock"]]:
    """What GitHub allows for a post. The opening text of a thread cannot be hidden."""
    if source.get("platform") != "github":
        return []
    if not source.get("number"):  # A comment on a commit.
        return ["hide"] if source.get("node_id") else []
    if not source.get("event"):  # A reported link that names only the thread.
        return ["lock"]
    if source["event"] in threads.OPENING_EVENTS:
        return ["reply", "lock"]
    return ["reply", "hide", "lock"]


async def do(client: GitHubClient, change: Change, claim: Claim) -> None:
    """Bring a change into effect. If it already is, it stays whoever's it was."""
    found = await _look(client, change)
    if found.present:
        return
    # Claimed before the write: after a crash, it would look as if a person had done it.
    await claim(True)
    try:
        await found.flip()
    except GitHubError as error:
        if error.lasting or isinstance(error, RateLimited):
            await claim(False)
        raise


async def undo(client: GitHubClient, change: Change, claim: Claim) -> None:
    """Reverse a change that was claimed, unless a person has visibly made it again since."""
    with suppress(NotFound):  # It was deleted, so nothing is left to undo.
        found = await _look(client, change)
        if found.present and not found.by_others:
            await found.flip()
    await claim(False)


async def _look(client: GitHubClient, change: Change) -> _Found:
    looks = {"hide": _hide, "lock": _lock, "label": _label, "reply": _reply}
    return await looks[change.action](client, change)


async def _hide(client: GitHubClient, change: Change) -> _Found:
    source, fields = change.source, "... on Minimizable { isMinimized minimizedReason }"
    post_id = source.get("node_id") or find_post(await read_posts(client, source), source)["id"]
    post = await threads.read_node(client, post_id, fields)
    if not post["isMinimized"]:
        classifier = "SPAM" if change.detail == "spam" else "ABUSE"
        hide = _mutation(client, "minimizeComment", subjectId=post_id, classifier=classifier)
        return _Found(False, hide)
    # GitHub does not say who hid a post, but Comity gives no other reasons than these.
    by_others = (post["minimizedReason"] or "").lower() not in ("spam", "abuse")
    return _Found(True, _mutation(client, "unminimizeComment", subjectId=post_id), by_others)


async def _lock(client: GitHubClient, change: Change) -> _Found:
    thread, theirs = await _read_state(client, change)
    if thread["locked"]:
        unlock = _mutation(client, "unlockLockable", lockableId=thread["id"])
        return _Found(True, unlock, theirs.get("lock", False))
    why = {"lockReason": "SPAM" if change.detail == "spam" else "TOO_HEATED"}
    if thread["__typename"] == "Discussion":
        why = {}  # GitHub describes the reasons only for issues and pull requests.
    return _Found(False, _mutation(client, "lockLockable", lockableId=thread["id"], **why))


async def _label(client: GitHubClient, change: Change) -> _Found:
    (thread, theirs), name = await _read_state(client, change), change.name
    label, labels = thread["repository"]["label"], partial(_mutation, labelableId=thread["id"])
    if label in thread["labels"]["nodes"]:
        remove = labels(client, "removeLabelsFromLabelable", labelIds=[label["id"]])
        return _Found(True, remove, theirs.get(label["id"], False))

    async def add() -> None:
        path = f"/repos/{thread['repository']['nameWithOwner']}/labels"
        label_id = label["id"] if label else (await client.post(path, {"name": name}))["node_id"]
        await labels(client, "addLabelsToLabelable", labelIds=[label_id])()

    return _Found(False, add)


async def _reply(client: GitHubClient, change: Change) -> _Found:
    """A reply ends in an invisible tag, by which it is found again."""
    source, _, name, text = change
    posts = await read_posts(client, source)
    digest = hashlib.sha256(f"{source['event']} {source['id']} {name}".encode()).hexdigest()
    thread, tag = posts[0], f"<!-- comity:{digest[:16]} -->"
    for post in posts[1:]:
        # GitHub does not promise that an App counts as the viewer who wrote its own comments.
        is_own = post["viewerDidAuthor"] or (post["author"] or {}).get("__typename") == "Bot"
        if is_own and tag in post["body"].splitlines():
            return _Found(True, _mutation(client, f"delete{post['__typename']}", id=post["id"]))

    async def send() -> None:
        post = find_post(posts, source)
        body = f"{text.replace('{author}', '@' + (threads.author(post) or 'ghost'))}\n\n{tag}"
        if post["__typename"] == "PullRequestReviewComment":
            first = next((one for one in posts if one["id"] == root_id(post)), post)
            repository = "/".join(thread["url"].split("/")[-4:-2])
            path = f"/repos/{repository}/pulls/{thread['number']}/comments/{database_id(first)}"
            await client.post(f"{path}/replies", {"body": body})
        elif thread["__typename"] == "Discussion":
            root = None if post is thread else root_id(post)
            place = {"discussionId": thread["id"], "replyToId": root}
            await _mutation(client, "addDiscussionComment", body=body, **place)()
        else:
            await _mutation(client, "addComment", subjectId=thread["id"], body=body)()

    return _Found(False, send)


async def _read_state(client: GitHubClient, change: Change) -> tuple[Node, dict[str, bool]]:
    """The thread, and for `lock` and each label's id, whether someone else was the last to set it.

    A discussion has no history, so nothing in one is known to be someone else's.
    """
    thread_id = await threads.thread_id(client, change.source)
    data = await client.graphql(_THREAD, id=thread_id, label=change.name)
    # An App is `name[bot]` as the viewer, and `name` as an actor.
    me, theirs = data["viewer"]["login"].removesuffix("[bot]"), {}
    for event in data["node"].get("timelineItems", {}).get("nodes", ()):
        actor = (event["actor"] or {}).get("login", "").removesuffix("[bot]")
        theirs[event["label"]["id"] if "label" in event else "lock"] = actor != me
    return data["node"], theirs


def _mutation(client: GitHubClient, name: str, **fields: Any) -> Callable[[], Awaitable[object]]:
    kind = f"{name[0].upper()}{name[1:]}Input"
    document = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    return partial(client.graphql, document, input=fields)
