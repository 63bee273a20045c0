"""What a gateway does to the database every few seconds: erase what is too old, and count."""

import asyncio
import logging
from datetime import timedelta

from comity.moderation.metrics import ReviewMetrics
from comity.moderation.policy import Policies
from comity.moderation.store import erasure, history, outbox, statistics
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.database import DatabaseUnavailable

_EVERY_S = 5
_log = logging.getLogger("comity.review")


async def keep_house(
    database: AsyncDatabase, retention: timedelta, metrics: ReviewMetrics, policies: Policies
) -> None:
    """Run until cancelled."""
    while True:
        policies.refresh()  # So that a bad edit is logged at once, even when no post comes.
        try:
            while await database.write_in_background(erasure.expire, retention):
                pass
            await database.write_in_background(history.forget_old)
            await database.empty_log()
            metrics.set_jobs(await database.read(outbox.counts))
            metrics.open_flags.set(await database.read(statistics.open_flags))
        except DatabaseUnavailable:
            pass  # It has been logged and counted.
        except Exception:
            _log.exception("housekeeping failed")
        await asyncio.sleep(_EVERY_S)
