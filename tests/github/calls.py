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
        usual = "Please keep it civil, {author}." if name == "reply" else "abuse"
        label = "needs moderation" if name == "label" else ""
        self.change = actions.Change(source(post, ids=ids), name, label, detail or usual)
        self.ours = False

    async def on(self, github, wanted=True):
        async def claim(ours):
            self.ours = ours

        if wanted or self.ours:
            client = await github.client(self.change.source["repository"])
            await (actions.do if wanted else actions.undo)(client, self.change, claim)

    def do(self):
        connected(self.on)
        return self

    def undo(self):
        connected(lambda github: self.on(github, wanted=False))
