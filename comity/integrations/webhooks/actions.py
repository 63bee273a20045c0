"""Acting on a verdict: the signed callback and the GitHub label."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Literal, NotRequired
from weakref import WeakValueDictionary

import httpx
from typing_extensions import TypedDict

from comity.errors import BadInput, Unavailable
from comity.github import GitHubClient, read_settings
from comity.integrations.settings import IntegrationSettings
from comity.integrations.webhooks.signatures import sign_standard
from comity.integrations.webhooks.verdicts import Verdict

_RETRY_PAUSES_S = (0.25, 1.0)
_REMEMBERED = 10_000


class Outcome(TypedDict):
    """`delivered` means that the other side confirmed it, in this request."""

    status: Literal["delivered", "already_delivered", "failed", "off", "not_applicable"]
    error: NotRequired[str]


class Actions:
    """Does each action once for a verdict, as far as this process remembers."""

    def __init__(self, settings: IntegrationSettings) -> None:
        self._settings = settings
        self._github = _labelling_client() if settings.github_label else None
        # The caller's deadline bounds each request as a whole.
        self._http = httpx.AsyncClient(timeout=None) if settings.webhook_callback_url else None
        self._delivered: dict[str, None] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def aclose(self) -> None:
        """Close the connections."""
        for client in (self._github, self._http):
            if client is not None:
                await client.aclose()

    async def take(self, verdict: Verdict, deadline: float) -> dict[str, Outcome]:
        """Neither action waits for the other. `deadline` is on the event loop's clock."""
        callback, label = await asyncio.gather(
            self._call_back(verdict, deadline), self._label(verdict, deadline)
        )
        return {"callback": callback, "label": label}

    async def _call_back(self, verdict: Verdict, deadline: float) -> Outcome:
        http, secret = self._http, self._settings.webhook_callback_secret
        if http is None or secret is None:
            return {"status": "off"}
        body = json.dumps(verdict).encode()
        headers = {
            "content-type": "application/json",
            "user-agent": "comity",
            **sign_standard(secret.get_secret_value(), verdict["id"], body),
        }
        url = str(self._settings.webhook_callback_url)
        return await self._once(
            f"callback {verdict['id']}", lambda: _post(http, url, headers, body), deadline
        )

    async def _label(self, verdict: Verdict, deadline: float) -> Outcome:
        github, source = self._github, verdict["source"]
        if github is None:
            return {"status": "off"}
        can_label = source["platform"] == "github" and source["thread"] in ("issue", "pull_request")
        if not (verdict["flagged"] and can_label):
            return {"status": "not_applicable"}
        path = f"/repos/{source['repository']}/issues/{source['number']}/labels"
        body = {"labels": [self._settings.github_label]}
        return await self._once(f"label {verdict['id']}", lambda: github.post(path, body), deadline)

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


def _labelling_client() -> GitHubClient:
    settings = read_settings()
    if settings.token is None:
        raise BadInput("COMITY_GITHUB_LABEL needs COMITY_GITHUB_TOKEN, which must allow labelling")
    return GitHubClient(settings)


async def _post(http: httpx.AsyncClient, url: str, headers: dict[str, str], body: bytes) -> None:
    """Only a 2xx counts. The failure never quotes the URL, which may hold a token."""
    for pause_s in (*_RETRY_PAUSES_S, None):
        try:
            async with http.stream("POST", url, headers=headers, content=body) as response:
                status = response.status_code
        except httpx.HTTPError as error:
            failure, may_pass = f"the callback cannot be reached ({type(error).__name__})", True
        else:
            if response.is_success:
                return
            failure, may_pass = f"the callback answered {status}", status == 429 or status >= 500
        if pause_s is None or not may_pass:
            raise Unavailable(failure)
        await asyncio.sleep(pause_s)
