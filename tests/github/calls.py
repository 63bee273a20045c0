"""Calling `comity.github` as the service does."""

import asyncio
from contextlib import aclosing

from comity.github import actions, connect


def connected(scenario):
    async def main():
        async with aclosing(connect()) as github:
            return await scenario(github)

    return asyncio.run(main())


def source(post, *, ids=True):
    """Without `ids`, it has only what a link tells."""
    known = {"node_id": post.node_id, "thread_node_id": post.thread.node_id} if ids else {}
    place = {"repository": post.repository.name, "thread": post.thread.key}
    place["number"] = post.thread.number
    return {"platform": "github", "event": post.event, "id": post.id, **place, **known}


class Action:
    """One action on one post. `ours` stands for what the database keeps of it."""

    def __init__(self, post, name, detail=None, *, ids=True):
        usual = {"reply": "Please keep it civil, {author}.", "label": "needs moderation"}
        self.source, self.name = source(post, ids=ids), name
        self.detail, self.ours = detail or usual.get(name, "abuse"), False

    async def on(self, github, wanted=True):
        async def claim(ours):
            self.ours = ours

        await actions.apply(github, self.source, self.name, wanted, self.ours, claim, self.detail)

    def do(self):
        connected(self.on)
        return self

    def undo(self):
        connected(lambda github: self.on(github, wanted=False))
