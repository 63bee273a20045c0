"""Where verdicts go: the operator's callback, and GitHub's labels."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from comity.errors import BadInput, Unavailable
from comity.github import GitHubClient, GitHubError, read_settings
from comity.moderation.platforms.signatures import sign_standard
from comity.moderation.settings import ModerationSettings


class CallbackFailed(Unavailable):
    """`transient` says whether trying again at once might help."""

    def __init__(self, message: str, *, transient: bool) -> None:
        super().__init__(message)
        self.transient = transient


def can_label(source: Mapping[str, Any]) -> bool:
    """Whether a post's thread is of a kind that Comity labels."""
    return source["platform"] == "github" and source["thread"] in ("issue", "pull_request")


class Receivers:
    """Each method makes one attempt, with no deadline of its own. A failure is `Unavailable`."""

    def __init__(self, settings: ModerationSettings) -> None:
        self._settings = settings
        self._github = _labelling_client() if settings.github_label else None
        self._http = httpx.AsyncClient(timeout=None) if settings.webhook_callback_url else None

    async def aclose(self) -> None:
        """Close the connections."""
        for client in (self._github, self._http):
            if client is not None:
                await client.aclose()

    async def call_back(self, message: Mapping[str, Any]) -> None:
        """Only a 2xx counts. The failure never quotes the URL, which may hold a token."""
        secret = self._settings.webhook_callback_secret
        if self._http is None or secret is None:
            raise Unavailable("COMITY_WEBHOOK_CALLBACK_URL is not set")
        body = json.dumps(message).encode()
        headers = {
            "content-type": "application/json",
            "user-agent": "comity",
            **sign_standard(secret.get_secret_value(), message["id"], body),
        }
        url = str(self._settings.webhook_callback_url)
        try:
            async with self._http.stream("POST", url, headers=headers, content=body) as response:
                status = response.status_code
        except httpx.HTTPError as error:
            reason = f"the callback cannot be reached ({type(error).__name__})"
            raise CallbackFailed(reason, transient=True) from None
        if not response.is_success:
            transient = status == 429 or status >= 500
            raise CallbackFailed(f"the callback answered {status}", transient=transient)

    async def set_label(self, repository: str, number: int, label: str, *, present: bool) -> None:
        """Add a label to an issue or pull request, or remove it. Either may be repeated."""
        if self._github is None:
            raise Unavailable("COMITY_GITHUB_LABEL is not set")
        path = f"/repos/{repository}/issues/{number}/labels"
        try:
            if present:
                await self._github.post(path, {"labels": [label]})
            else:
                await self._github.delete(f"{path}/{quote(label, safe='')}")
        except GitHubError as error:
            # 410 is a deleted issue. A 404 on removal is a label that has already gone.
            if error.github_status not in ((410,) if present else (404, 410)):
                raise


def _labelling_client() -> GitHubClient:
    settings = read_settings()
    if settings.token is None:
        raise BadInput("COMITY_GITHUB_LABEL needs COMITY_GITHUB_TOKEN, which must allow labelling")
    return GitHubClient(settings)
