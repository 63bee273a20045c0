"""What was said before a flagged post. It is fetched for each look, and never stored."""

from typing_extensions import TypedDict

from comity.errors import ComityError
from comity.github import threads
from comity.github.access import GitHub
from comity.github.threads import Node, Source, root_id

_EARLIER_POSTS = 3


class NoContext(ComityError):
    """The post is not one that Comity can look up."""

    code = "no_context"
    status = 404


class EarlierPost(TypedDict):
    """`same_author` says whether the flagged post's author wrote this one too."""

    author: str | None
    text: str
    created_at: str
    same_author: bool


class Context(TypedDict):
    """`role` is the author's `author_association`, such as `MEMBER` or `FIRST_TIMER`."""

    title: str
    role: str | None
    posts: list[EarlierPost]


async def read(github: GitHub | None, source: Source) -> Context:
    """The thread's title, and the last few posts before this one, oldest first.

    For a report that names only the thread, these are its latest posts.
    """
    posts, flagged = await _look_up(github, source)
    writer = flagged and threads.author(flagged)
    earlier = posts[: posts.index(flagged)] if flagged else posts
    if flagged and flagged.get("replyTo"):
        earlier = [post for post in earlier if root_id(post) == root_id(flagged)]
    shown: list[EarlierPost] = [
        {
            "author": threads.author(post),
            "text": post["body"],
            "created_at": post["createdAt"],
            "same_author": bool(writer) and threads.author(post) == writer,
        }
        for post in earlier
        if post["body"].strip()
    ]
    role = flagged["authorAssociation"] if flagged else None
    return {"title": posts[0]["title"], "role": role, "posts": shown[-_EARLIER_POSTS:]}


async def author(github: GitHub | None, source: Source) -> str | None:
    """Who wrote a post that is known only by its link. It fails as `read` does."""
    _, post = await _look_up(github, source)
    return threads.author(post) if post else None


async def _look_up(github: GitHub | None, source: Source) -> tuple[list[Node], Node | None]:
    if source.get("platform") != "github" or not source.get("number"):
        raise NoContext("Context is shown only for GitHub's issues, pull requests and discussions")
    if github is None:
        raise NoContext("Context needs a GitHub App or COMITY_GITHUB_TOKEN")
    client = await github.client(source["repository"])
    posts = await threads.read_thread(client, await threads.thread_id(client, source))
    return posts, threads.find_post(posts, source) if source.get("event") else None
