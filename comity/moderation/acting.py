"""The handlers of the jobs that change something on GitHub: labels, and moderators' actions."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from comity.errors import BadInput, ComityError, Unavailable
from comity.github import GitHub, GitHubError
from comity.github import actions as on_github
from comity.moderation.messages import ActionName, Wishes
from comity.moderation.policy import Policies
from comity.moderation.store import actions
from comity.moderation.store.actions import Target, Wish
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.worker import Effect

_CREDENTIALS = "a GitHub App or COMITY_GITHUB_TOKEN"
# A locked thread may refuse a reply.
_IN_ORDER: tuple[ActionName, ...] = ("reply", "hide", "lock")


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
        """What a moderator can do about a post. A link to a thread names no post in it."""
        allowed = on_github.offered(source) if self._github else []
        return [
            action
            for action in _IN_ORDER
            if action in allowed and (action == "lock" or source["event"] is not None)
        ]

    def label(self, source: Mapping[str, Any]) -> str | None:
        """The label that a flag on this post gives its thread, if any."""
        if "label" not in on_github.offered(source):
            return None
        return self._label if self._policies.of(source["repository"]).action == "label" else None

    def wishes(self, source: Mapping[str, Any], request: Wishes) -> list[Wish]:
        """The actions that a moderator has asked for, if all of them are possible."""
        wishes = []
        for action in (name for name in _IN_ORDER if name in request.wanted):
            if action not in self.offered(source):
                why = "is not possible for this post" if self._github else f"needs {_CREDENTIALS}"
                raise BadInput(f"the action {action} {why}", code="action_not_offered")
            if action != "reply":
                wishes.append(Wish(action, "", "abuse"))
                continue
            replies = self._policies.of(source["repository"]).replies
            if request.reply not in replies:
                raise BadInput(f"reply: choose from the policy's replies, {', '.join(replies)}")
            wishes.append(Wish(action, request.reply, replies[request.reply]))
        return wishes

    async def set_label(self, payload: dict[str, Any]) -> None:
        """Add or remove a thread's label. A refusal is retried, and so heals with its cause."""
        name = payload["label"]
        await self._apply(Target(payload["source"], "label", name), payload["present"], name)

    async def act(self, payload: dict[str, Any]) -> Effect | None:
        """Do or undo an action, whichever its flag asks for by now."""
        step = await self._database.read(actions.next_step, payload)
        if step is None:
            return None
        if step.kept_by is not None:
            note = f"flag {step.kept_by} keeps the thread locked"
            return partial(actions.finish, step=step, succeeded=True, error=note)
        try:
            await self._apply(step.target, step.wanted, step.detail)
        except ComityError as error:
            if isinstance(error, GitHubError) and error.lasting:
                return partial(actions.finish, step=step, succeeded=False, error=error.message)
            await self._database.write(actions.note_error, step, error.message)
            raise
        return partial(actions.finish, step=step, succeeded=True, error=None)

    async def _apply(self, target: Target, wanted: bool, detail: str) -> None:
        ours = await self._database.read(actions.is_ours, target)
        if not (wanted or ours):
            return
        if self._github is None:
            raise Unavailable(f"this needs {_CREDENTIALS}")
        claim = partial(self._database.write, actions.claim, target)
        source, action, name = target
        await on_github.apply(self._github, source, action, wanted, ours, claim, detail, name)
