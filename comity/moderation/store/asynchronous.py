"""Using the database from the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from comity.errors import BadInput
from comity.moderation.store.database import Database, DatabaseUnavailable

T = TypeVar("T")

_READERS = 3
_log = logging.getLogger("comity.review")


class AsyncDatabase:
    """Runs the store's functions in threads of its own, each within `timeout_s`.

    A write that timed out may still be committed. `on_failure` is called for every failure.
    """

    def __init__(self, location: str, timeout_s: float, on_failure: Callable[[], None]) -> None:
        self._database = Database(location)
        self._timeout_s, self._on_failure = timeout_s, on_failure
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(_READERS, "database-reader")
        self._background_turn = asyncio.Lock()
        self._was_available = True

    async def open(self) -> None:
        """Refuse a database that cannot work. One that is merely down is tried at each use."""
        try:
            await asyncio.get_running_loop().run_in_executor(self._writer, self._database.upgrade)
        except DatabaseUnavailable as error:
            if error.lasting:
                raise BadInput(f"cannot use the database: {error.detail}") from None
            self._note(error)

    async def aclose(self) -> None:
        """Close the connections, after the statements in progress have had a moment to end."""
        for pool in (self._writer, self._readers):
            ending = asyncio.create_task(asyncio.to_thread(pool.shutdown, cancel_futures=True))
            while not (await asyncio.wait([ending], timeout=1))[0]:
                self._database.interrupt()
        self._database.close()

    async def read(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function(connection, *arguments)`."""
        work = partial(_call, self._database.reading, function, arguments)
        return await self._run(self._readers, work)

    async def write(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function(connection, *arguments)` in a transaction."""
        work = partial(_call, self._database.writing, function, arguments)
        return await self._run(self._writer, work)

    async def write_in_background(self, function: Callable[..., T], *arguments: Any) -> T:
        """As `write`, but these queue apart, so a request never waits behind more than one."""
        async with self._background_turn:
            return await self.write(function, *arguments)

    async def empty_log(self) -> None:
        """See `Database.empty_log`."""
        await self._run(self._writer, self._database.empty_log)

    async def _run(self, pool: ThreadPoolExecutor, work: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(self._timeout_s):
                result = await asyncio.get_running_loop().run_in_executor(pool, work)
        except TimeoutError:
            self._database.interrupt(self._timeout_s / 2)
            raise self._note(DatabaseUnavailable(f"no answer in {self._timeout_s:g} s")) from None
        except DatabaseUnavailable as error:
            raise self._note(error) from None
        if not self._was_available and pool is self._writer:
            self._was_available = True
            _log.info("the database is available again")
        return result

    def _note(self, error: DatabaseUnavailable) -> DatabaseUnavailable:
        """Every failure is counted, but an outage is logged once."""
        self._on_failure()
        if self._was_available:
            self._was_available = False
            _log.error("the database is not available", extra={"error": error.detail})
        return error


def _call(
    connect: Callable[[], AbstractContextManager[Connection]],
    function: Callable[..., T],
    arguments: tuple[Any, ...],
) -> T:
    with connect() as connection:
        return function(connection, *arguments)
