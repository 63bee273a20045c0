"""Acting on a verdict while its delivery waits, as a service without a database does."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal, NotRequired
from weakref import WeakValueDictionary

from typing_extensions import TypedDict

from comity.errors import Unavailable
from comity.moderation.receivers import CallbackFailed, Receivers, can_label
from comity.moderation.settings import ModerationSettings
from comity.moderation.verdicts import Verdict

_RETRY_PAUSES_S = (0.25, 1.0)
_REMEMBERED = 10_000


class Outcome(TypedDict):
    """`delivered` means that the other side confirmed it, in this request."""

    status: Literal["delivered", "already_delivered", "failed", "off", "not_applicable"]
    error: NotRequired[str]


class Actions:
    """Does each action once for a verdict, as far as this process remembers."""

    def __init__(self, settings: ModerationSettings) -> None:
        self._settings = settings
        self._receivers = Receivers(settings)
        self._delivered: dict[str, None] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def aclose(self) -> None:
        """Close the connections."""
        await self._receivers.aclose()

    async def take(
        self, verdict: Verdict, deadline: float, *, may_label: bool = True
    ) -> dict[str, Outcome]:
        """Neither action waits for the other. `deadline` is on the event loop's clock."""
        callback, label = await asyncio.gather(
            self._call_back(verdict, deadline), self._label(verdict, deadline, may_label)
        )
        return {"callback": callback, "label": label}

    async def _call_back(self, verdict: Verdict, deadline: float) -> Outcome:
        if self._settings.webhook_callback_url is None:
            return {"status": "off"}
        send = partial(self._call_back_with_retries, verdict)
        return await self._once(f"callback {verdict['id']}", send, deadline)

    async def _call_back_with_retries(self, verdict: Verdict) -> None:
        for pause_s in _RETRY_PAUSES_S:
            try:
                return await self._receivers.call_back(verdict)
            except CallbackFailed as failure:
                if not failure.transient:
                    raise
            await asyncio.sleep(pause_s)
        return await self._receivers.call_back(verdict)

    async def _label(self, verdict: Verdict, deadline: float, may_label: bool) -> Outcome:
        label, source = self._settings.github_label, verdict["source"]
        if label is None or not may_label:
            return {"status": "off"}
        if not (verdict["flagged"] and can_label(source) and source["number"]):
            return {"status": "not_applicable"}
        send = partial(
            self._receivers.set_label, source["repository"], source["number"], label, present=True
        )
        return await self._once(f"label {verdict['id']}", send, deadline)

    async def _once(
        self, key: str, send: Callable[[], Awaitable[object]], deadline: float
    ) -> Outcome:
        # A copy that arrives meanwhile waits to learn whether the first one got through.
        turn = self._turns.setdefault(key, asyncio.Lock())
        try:
            async with asyncio.timeout_at(deadline), turn:
                if key in self._delivered:
                    return {"status": "already_delivered"}
                await send()
                self._delivered[key] = None
        except TimeoutError:
            return {"status": "failed", "error": "no answer within COMITY_WEBHOOK_TIMEOUT_S"}
        except Unavailable as error:
            return {"status": "failed", "error": error.message}
        if len(self._delivered) > _REMEMBERED:
            del self._delivered[next(iter(self._delivered))]
        return {"status": "delivered"}
