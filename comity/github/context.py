"""What was said before a flagged post. It is fetched for each look, and never stored."""

from typing_extensions import TypedDict

from comity.errors import BadInput
from comity.github import threads
from comity.github.access import GitHub
from comity.github.threads import Source, root_id

_EARLIER_POSTS = 3


class EarlierPost(TypedDict):
    """`same_author` says whether the flagged post's author wrote this one too."""

    author: str | None
    text: str
    created_at: str
    same_author: bool


class Context(TypedDict):
    """`role` is the `author_association` of the flagged post's `author`, such as `MEMBER`."""

    title: str
    author: str | None
    role: str | None
    posts: list[EarlierPost]


async def read(github: GitHub | None, source: Source) -> Context:
    """The thread's title, and the last few posts before this one, oldest first.

    For a report that names only the thread, these are its latest posts.
    """
    if source.get("platform") != "github" or not source.get("number"):
        raise BadInput("context is shown only for GitHub's threads", code="no_context")
    if github is None:
        raise BadInput("context needs a GitHub App or COMITY_GITHUB_TOKEN", code="no_context")
    client = await github.client(source["repository"])
    posts = await threads.read_posts(client, source)
    flagged = threads.find_post(posts, source) if source.get("event") else None
    writer = threads.author(flagged) if flagged else None
    earlier = posts[: posts.index(flagged)] if flagged else posts
    if flagged and flagged.get("replyTo"):
        earlier = [post for post in earlier if root_id(post) == root_id(flagged)]
    earlier = [post for post in earlier if post["body"].strip()]
    shown: list[EarlierPost] = [
        {
            "author": threads.author(post),
            "text": post["body"],
            "created_at": post["createdAt"],
            "same_author": bool(writer) and threads.author(post) == writer,
        }
        for post in earlier[-_EARLIER_POSTS:]
    ]
    role = flagged["authorAssociation"] if flagged else None
    return {"title": posts[0]["title"], "author": writer, "role": role, "posts": shown}
