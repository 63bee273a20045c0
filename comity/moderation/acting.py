"""What can be done about a post on GitHub, and the handlers of the jobs that do it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from comity.errors import BadInput, ComityError, Unavailable
from comity.github import GitHub, GitHubError
from comity.github import actions as on_github
from comity.github.actions import Change
from comity.moderation import states
from comity.moderation.messages import ActionName, Flag, Wishes
from comity.moderation.policy import Policies
from comity.moderation.store import actions
from comity.moderation.store.actions import Wish
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.worker import Effect

_CREDENTIALS = "a GitHub App or COMITY_GITHUB_TOKEN"


class Acting:
    """`github` is None in a service that has no credentials, which offers no action."""

    def __init__(
        self, database: AsyncDatabase, github: GitHub | None, policies: Policies, label: str | None
    ) -> None:
        if label and github is None:
            raise BadInput("COMITY_GITHUB_LABEL needs COMITY_GITHUB_TOKEN, or a GitHub App")
        self._database, self._github = database, github
        self._policies, self._label = policies, label

    def offered(self, source: Mapping[str, Any]) -> list[ActionName]:
        """What a moderator can do about a post."""
        return on_github.offered(source) if self._github else []

    def with_offers(self, flag: Flag) -> Flag:
        """The flag, with the actions and saved replies that are possible for it."""
        if flag["status"] in states.DECIDABLE and flag["texts"] is not None:
            flag["offered"] = self.offered(flag["source"])
        if "reply" in flag["offered"]:
            flag["replies"] = self._policies.of(flag["source"]["repository"]).saved_replies
        return flag

    def wishes(self, source: Mapping[str, Any], request: Wishes) -> list[Wish]:
        """The actions that a moderator has asked for, if all of them are possible."""
        offered = self.offered(source)
        if refused := request.wanted.difference(offered):
            why = "is not possible for this post" if self._github else f"needs {_CREDENTIALS}"
            raise BadInput(f"the action {min(refused)} {why}", code="action_not_offered")
        wishes = [Wish(action) for action in offered if action in request.wanted - {"reply"}]
        if "reply" not in request.wanted:
            return wishes
        replies = self._policies.of(source["repository"]).saved_replies
        if request.reply not in replies:
            raise BadInput(f"reply: choose from the policy's replies, {', '.join(replies)}")
        # It comes first, because a locked thread may refuse it.
        return [Wish("reply", request.reply, replies[request.reply]), *wishes]

    async def set_label(self, payload: dict[str, Any]) -> None:
        """Label or unlabel a thread, as its flags ask by now. A refusal heals with its cause."""
        source = payload["source"]
        if not await self._database.read(actions.needs_label, source):
            for label in await self._database.read(actions.own_labels, source):
                await self._apply(Change(source, "label", label), wanted=False)
        elif self._label and self._policies.of(source["repository"]).action != "queue":
            await self._apply(Change(source, "label", self._label), wanted=True)

    async def act(self, payload: dict[str, Any]) -> Effect | None:
        """Do or undo an action, whichever its flag asks for by now."""
        step = await self._database.read(actions.next_step, payload)
        if step is None:
            return None
        wanted, record = step.state == "pending", partial(actions.record, step=step)
        if step.action == "lock" and not wanted:
            keeper = await self._database.read(actions.locking_flag, step.thread_key)
            if keeper is not None:
                note = f"flag {keeper} keeps the thread locked"
                return partial(record, state="undone", error=note)
        try:
            await self._apply(Change(step.source, step.action, step.name, step.detail), wanted)
        except ComityError as error:
            if isinstance(error, GitHubError) and error.lasting:
                return partial(record, state=actions.FAILED[step.state], error=error.message)
            await self._database.write(actions.record, step, step.state, error.message)
            raise
        return partial(record, state="done" if wanted else "undone", error=None)

    async def _apply(self, change: Change, wanted: bool) -> None:
        if not (wanted or await self._database.read(actions.is_ours, change)):
            return
        if self._github is None:
            raise Unavailable(f"this needs {_CREDENTIALS}")
        client = await self._github.client(change.source["repository"])
        apply = on_github.do if wanted else on_github.undo
        await apply(client, change, partial(self._database.write, actions.claim, change))
