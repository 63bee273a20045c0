"""Sending verdicts and decisions to the operator's callback."""

import asyncio
import json
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from comity.errors import DeadlineExceeded, Unavailable
from comity.moderation.errors import SlowDown
from comity.moderation.platforms.signatures import sign_standard
from comity.moderation.settings import ModerationSettings


class Callback:
    """No failure quotes the URL, which may hold a token."""

    def __init__(self, settings: ModerationSettings) -> None:
        self._settings = settings
        self._http = httpx.AsyncClient(timeout=None)

    async def aclose(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def send(self, message: dict[str, Any]) -> None:
        """Make one attempt. Only a 2xx counts."""
        url, secret = self._settings.webhook_callback_url, self._settings.webhook_callback_secret
        if url is None:
            raise Unavailable("COMITY_WEBHOOK_CALLBACK_URL is not set")
        body = json.dumps(message).encode()
        headers = {
            "content-type": "application/json",
            "user-agent": "comity",
            **sign_standard(secret.get_secret_value(), message["id"], body),
        }
        try:
            async with (
                asyncio.timeout(self._settings.webhook_timeout_s),
                self._http.stream("POST", str(url), headers=headers, content=body) as response,
            ):
                if response.is_success:
                    return
        except TimeoutError:
            raise DeadlineExceeded("no answer within COMITY_WEBHOOK_TIMEOUT_S") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"the callback cannot be reached ({type(error).__name__})") from None
        reason = f"the callback answered {response.status_code}"
        if response.status_code == 429 or "retry-after" in response.headers:
            raise SlowDown(reason, _seconds(response.headers.get("retry-after", "")))
        raise Unavailable(reason)


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0.0
