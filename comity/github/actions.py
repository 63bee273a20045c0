"""Hiding a post, replying to it, and locking or labelling its thread, and undoing each.

An action says how things should be. It looks at GitHub first and writes only if they differ, so
it can be repeated after a time-out or a crash without being done twice.
"""

import hashlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from comity.github.access import GitHub
from comity.github.client import GitHubClient
from comity.github.errors import GitHubError, NotFound, RateLimited
from comity.github.threads import (
    Node,
    Source,
    author,
    database_id,
    find_post,
    read_node,
    read_thread,
    root_id,
    thread_id,
)

Action = Literal["reply", "hide", "lock", "label"]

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


class _Found(NamedTuple):
    """Whether the action is in effect, how to change that, and if someone else visibly did it."""

    present: bool
    change: Callable[[], Awaitable[object]]
    by_others: bool = False


def offered(source: Source) -> list[Action]:
    """What GitHub allows for a post. The opening text of a thread cannot be hidden."""
    if source.get("platform") != "github":
        return []
    if not source.get("number"):  # A comment on a commit.
        return ["hide"] if source.get("node_id") else []
    if not source.get("event"):  # A reported link that names only the thread.
        return ["lock", "label"]
    if source["event"] in ("issues", "pull_request", "discussion"):
        return ["reply", "lock", "label"]
    return ["reply", "hide", "lock", "label"]


async def apply(
    github: GitHub,
    source: Source,
    action: Action,
    wanted: bool,
    ours: bool,
    claim: Callable[[bool], Awaitable[None]],
    detail: str,
    marker: str = "",
) -> None:
    """Bring an action into effect, or undo it if it is not `wanted`.

    Only what is `ours` is undone, and `claim` must store that value durably. `detail` is the
    label's name, the reply's text, or `spam` or `abuse` as the reason to hide or lock. `marker`
    tells one reply to a post from another.
    """
    if not (wanted or ours):
        return
    client = await github.client(source["repository"])
    looks = {"hide": _hide, "lock": _lock, "label": _label, "reply": partial(_reply, marker=marker)}
    look: Any = looks[action]
    if not wanted:
        try:
            found = await look(client, source, detail)
            if found.present and not found.by_others:
                await found.change()
        except NotFound:
            pass  # It was deleted, so nothing is left to undo.
        await claim(False)
        return
    found = await look(client, source, detail)
    if found.present:
        return
    # Claimed before the write: after a crash, it would look as if a person had done it.
    await claim(True)
    try:
        await found.change()
    except GitHubError as error:
        if error.lasting or isinstance(error, RateLimited):
            await claim(False)
        raise


async def _hide(client: GitHubClient, source: Source, reason: str) -> _Found:
    post_id = source.get("node_id")
    if post_id is None:
        post_id = find_post(await read_thread(client, await thread_id(client, source)), source)[
            "id"
        ]
    post = await read_node(client, post_id, "... on Minimizable { isMinimized minimizedReason }")
    if not post["isMinimized"]:
        classifier = "SPAM" if reason == "spam" else "ABUSE"
        hide = _mutation(client, "minimizeComment", subjectId=post_id, classifier=classifier)
        return _Found(False, hide)
    # GitHub does not say who hid a post, but Comity gives no other reasons than these.
    by_others = (post["minimizedReason"] or "").lower() not in ("spam", "abuse")
    return _Found(True, _mutation(client, "unminimizeComment", subjectId=post_id), by_others)


async def _lock(client: GitHubClient, source: Source, reason: str) -> _Found:
    thread, theirs = await _read_state(client, source, "")
    if thread["locked"]:
        unlock = _mutation(client, "unlockLockable", lockableId=thread["id"])
        return _Found(True, unlock, theirs.get("lock", False))
    why = {"lockReason": "SPAM" if reason == "spam" else "TOO_HEATED"}
    if thread["__typename"] == "Discussion":
        why = {}  # GitHub describes the reasons only for issues and pull requests.
    return _Found(False, _mutation(client, "lockLockable", lockableId=thread["id"], **why))


async def _label(client: GitHubClient, source: Source, name: str) -> _Found:
    thread, theirs = await _read_state(client, source, name)
    label, labels = thread["repository"]["label"], partial(_mutation, labelableId=thread["id"])
    if label in thread["labels"]["nodes"]:
        remove = labels(client, "removeLabelsFromLabelable", labelIds=[label["id"]])
        return _Found(True, remove, theirs.get(label["id"], False))

    async def add() -> None:
        path = f"/repos/{thread['repository']['nameWithOwner']}/labels"
        label_id = label["id"] if label else (await client.post(path, {"name": name}))["node_id"]
        await labels(client, "addLabelsToLabelable", labelIds=[label_id])()

    return _Found(False, add)


async def _reply(client: GitHubClient, source: Source, text: str, marker: str) -> _Found:
    """A reply ends in an invisible tag, by which it is found again."""
    posts = await read_thread(client, await thread_id(client, source))
    digest = hashlib.sha256(f"{source['event']} {source['id']} {marker}".encode()).hexdigest()
    thread, tag = posts[0], f"<!-- comity:{digest[:16]} -->"
    for post in posts[1:]:
        # GitHub does not promise that an App counts as the viewer who wrote its own comments.
        is_own = post["viewerDidAuthor"] or (post["author"] or {}).get("__typename") == "Bot"
        if is_own and tag in post["body"].splitlines():
            return _Found(True, _mutation(client, f"delete{post['__typename']}", id=post["id"]))

    async def send() -> None:
        post = find_post(posts, source)
        body = f"{text.replace('{author}', '@' + (author(post) or 'ghost'))}\n\n{tag}"
        if post["__typename"] == "PullRequestReviewComment":
            first = next((one for one in posts if one["id"] == root_id(post)), post)
            repository = "/".join(thread["url"].split("/")[-4:-2])
            path = f"/repos/{repository}/pulls/{thread['number']}/comments/{database_id(first)}"
            await client.post(f"{path}/replies", {"body": body})
        elif thread["__typename"] == "Discussion":
            place = {
                "discussionId": thread["id"],
                "replyToId": None if post is thread else root_id(post),
            }
            await _mutation(client, "addDiscussionComment", body=body, **place)()
        else:
            await _mutation(client, "addComment", subjectId=thread["id"], body=body)()

    return _Found(False, send)


async def _read_state(
    client: GitHubClient, source: Source, label: str
) -> tuple[Node, dict[str, bool]]:
    """The thread, and for `lock` and each label's id, whether someone else was the last to set it.

    A discussion has no history, so nothing in one is known to be someone else's.
    """
    data = await client.graphql(_THREAD, id=await thread_id(client, source), label=label)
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
