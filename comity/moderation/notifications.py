"""Telling moderators of new flags, through any service that Apprise knows.

A message holds no text of a user's: it could ping a whole channel, and no erasure reaches a chat.
"""

import asyncio
import logging
import re
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, select

from comity.errors import BadInput, Unavailable
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import outbox
from comity.moderation.store.history import digest
from comity.moderation.store.schema import jobs

_LISTED = 5


class Notifier:
    """Each address has its own jobs, so one that is down neither delays nor repeats the others."""

    def __init__(self, settings: ModerationSettings) -> None:
        urls = settings.notify.get_secret_value().split()
        if urls and settings.public_url is None:
            raise BadInput("COMITY_NOTIFY needs COMITY_PUBLIC_URL, for the link to each flag")
        self._page = f"{str(settings.public_url).rstrip('/')}/review"
        self._delay = timedelta(seconds=settings.notify_delay_s)
        # An address is a secret. Jobs know it by a digest, and messages by its place in the list.
        self._receivers = {digest(url): (n, _receiver(n, url)) for n, url in enumerate(urls, 1)}

    def announce(
        self, connection: Connection, flag_id: int, severity: float, repository: str
    ) -> None:
        """Add a flag to the message that is waiting to be sent, or begin a new one."""
        flag: dict[str, Any] = {"id": flag_id, "severity": severity, "repository": repository}
        for receiver in self._receivers:
            waiting = (jobs.c.kind == "notify", jobs.c.subject == receiver, jobs.c.lease.is_(None))
            job = connection.execute(select(jobs.c.id, jobs.c.payload).where(*waiting)).first()
            if job is None:
                payload = {"receiver": receiver, "count": 1, "flags": [flag]}
                outbox.add(connection, "notify", receiver, payload, self._delay)
                continue
            others = [one for one in job.payload["flags"] if one["id"] != flag_id]
            count = job.payload["count"] + (others == job.payload["flags"])
            worst = sorted([*others, flag], key=lambda one: -one["severity"])[:_LISTED]
            payload = {"receiver": receiver, "count": count, "flags": worst}
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(payload=payload))

    async def send(self, payload: dict[str, Any]) -> None:
        """The handler of the jobs. One for an address that is no longer set is dropped."""
        if payload["receiver"] not in self._receivers:
            return
        (place, receiver), count = self._receivers[payload["receiver"]], payload["count"]
        lines = [
            f"Severity {flag['severity']:.1f} of 5 in {_plain(flag['repository'])}: "
            f"{self._page}#flag/{flag['id']}"
            for flag in payload["flags"]
        ]
        if count > len(lines):
            lines.append(f"And {count - len(lines)} more: {self._page}")
        title = "Comity: a new flag" if count == 1 else f"Comity: {count} new flags"
        message = {"title": title, "body": "\n".join(lines), "body_format": "text"}
        if not await asyncio.to_thread(receiver.notify, **message):
            raise Unavailable(
                f"address {place} of COMITY_NOTIFY ({receiver[0].service_name}) did not take the "
                "message; `apprise -vv -b test ADDRESS` shows why"
            )


def _receiver(place: int, url: str) -> Any:
    import apprise

    # Their logs quote addresses, and what the other side answered.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    receiver = apprise.Apprise()
    if not receiver.add(url):
        raise BadInput(f"setting COMITY_NOTIFY: address {place} is not one that Apprise knows")
    return receiver


def _plain(repository: str) -> str:
    """A repository's name is someone's choice too, so nothing in it may act as markup or a ping."""
    return re.sub(r"[^\w./-]", "?", repository[:200])
