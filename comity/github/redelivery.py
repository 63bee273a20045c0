"""Asking GitHub to send again the App's webhooks that failed, which it never does by itself."""

import asyncio
import logging
import random
from datetime import UTC, datetime, timedelta
from typing import Any

from comity.github.access import GitHub
from comity.github.client import GitHubClient
from comity.github.errors import GitHubError

_KEPT_BY_GITHUB = timedelta(days=3)
# GitHub can take some minutes to list a delivery.
_OVERLAP = timedelta(minutes=15)
_FIRST_PAUSE_S, _USUAL_PAUSE_S = 2, 300
# A delivery that was malformed or too large would be refused again.
_FINAL_STATUSES = (400, 413)
_log = logging.getLogger("comity.github")


async def run(github: GitHub | None) -> None:
    """Look for failed deliveries until cancelled. Without an App there is nothing to look at."""
    if github is None or github.app is None:
        return
    missed, pause_s = Missed(github.app), _FIRST_PAUSE_S
    while True:
        # The first pause also lets the service begin to listen.
        await asyncio.sleep(pause_s)
        try:
            settled = await missed.ask_again()
        except Exception as error:
            known, settled = isinstance(error, GitHubError), False
            fields = {"error": str(error)}
            _log.warning("cannot ask for missed deliveries", extra=fields, exc_info=not known)
        pause_s = _USUAL_PAUSE_S if settled else min(pause_s * 2, _USUAL_PAUSE_S)


class Missed:
    """The deliveries of which no attempt has succeeded, as far as GitHub's list has been read."""

    def __init__(self, app: GitHubClient) -> None:
        self._app = app
        self._read_until = datetime.now(UTC) - _KEPT_BY_GITHUB
        self._ids: dict[str, int] = {}

    async def ask_again(self) -> bool:
        """Ask for what is missing, oldest first. True if all of it has been asked for.

        While the newest attempt is a failure, the service may still be out of GitHub's reach, so
        only one delivery is asked for, as a probe.
        """
        attempts = await self._new_attempts()
        for attempt in reversed(attempts):
            self._ids.setdefault(attempt["guid"], attempt["id"])
        for attempt in filter(_is_final, attempts):
            self._ids.pop(attempt["guid"], None)
        guids = list(self._ids)
        if guids and not (attempts and _is_final(attempts[0])):
            guids = [random.choice(guids)]
        for guid in guids:
            try:
                await self._app.post(f"/app/hook/deliveries/{self._ids[guid]}/attempts")
            except GitHubError as error:
                if not error.lasting:
                    raise
                _log.warning("a missed delivery is lost", extra={"guid": guid, "error": str(error)})
            del self._ids[guid]
        if guids:
            _log.info("asked GitHub for missed deliveries", extra={"count": len(guids)})
        return not self._ids

    async def _new_attempts(self) -> list[dict[str, Any]]:
        """Newest first. GitHub's own filter for failures leaves out time-outs, so all are read."""
        began, attempts = datetime.now(UTC), []
        async for page in self._app.pages("/app/hook/deliveries"):
            attempts += [one for one in page if _time(one) >= self._read_until]
            if page and _time(page[-1]) < self._read_until:
                break
        self._read_until = began - _OVERLAP
        return attempts


def _time(attempt: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(attempt["delivered_at"])


def _is_final(attempt: dict[str, Any]) -> bool:
    return 200 <= attempt["status_code"] < 300 or attempt["status_code"] in _FINAL_STATUSES
