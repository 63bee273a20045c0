"""Opening SQLite or PostgreSQL, bringing its schema up to date, and transactions.

Writers take turns on both: SQLite allows only one, and on PostgreSQL each takes the same lock. So
a function may read and then write without a race, and jobs are committed in the order of their ids.
"""

import logging
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from comity.errors import BadInput, Unavailable
from comity.moderation.store.schema import metadata

_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_TIMEOUT_MS = 5000
_SQLITE_SETTINGS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=1", "secure_delete=1")
# The first time-out frees the lock of a gateway that froze or vanished within a transaction. The
# second keeps waiters from piling up behind a server process that froze.
_TAKE_POSTGRESQL_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), "
    f"set_config('lock_timeout', '{2 * _BUSY_TIMEOUT_MS}', true), "
    f"pg_advisory_xact_lock({int.from_bytes(b'comity')})"
)
_POSTGRESQL_DEFAULTS = {
    "application_name": "comity",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "tcp_user_timeout": "20000",
}
# A failure to connect has no error code, so these are known by their words.
_SIGNS_OF_A_WRONG_URL = (
    "authentication failed",
    "no password supplied",
    "does not exist",
    "invalid ",
    "does not support SSL",
)

_log = logging.getLogger("comity.review")


class DatabaseUnavailable(Unavailable):
    """`detail` is for the operator alone. `lasting` says that waiting is unlikely to help."""

    code = "database_unavailable"

    def __init__(self, detail: str, *, lasting: bool = False) -> None:
        super().__init__("the database is not available; the service's log says why")
        self.detail, self.lasting = detail, lasting


class Database:
    """`location` is a file or a `postgresql://` URL. Its schema is upgraded at the first use."""

    def __init__(self, location: str, *, create: bool = True) -> None:
        self._file = None if "://" in location else Path(location)
        if self._file:
            _create(self._file, create)
        self._engine = _sqlite(self._file) if self._file else _postgresql(location)
        self._upgraded, self._migrating, self._upgrading = False, False, threading.Lock()
        self._inode, self._was_set_up = self._find_file(), False
        self._connections = WeakSet[Any]()
        # For each thread that is using the database, when it began its latest statement.
        self._waiting_since: dict[int, float] = {}
        if not self._file:
            event.listen(self._engine, "before_cursor_execute", self._note_progress)
            event.listen(self._engine, "connect", lambda new, _: self._connections.add(new))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._engine.dispose()

    def interrupt(self, stuck_for_s: float = 0) -> None:
        """Cut the connections to PostgreSQL if a statement has waited this long for its answer.

        Nothing else frees a thread that waits for a frozen server.
        """
        oldest = min(self._waiting_since.copy().values(), default=None)
        if oldest is None or time.monotonic() - oldest < stuck_for_s or self._migrating:
            return
        for connection in list(self._connections):
            # Any of them may have been closed meanwhile, which the driver raises as its own error.
            with suppress(Exception), socket.socket(fileno=os.dup(connection.fileno())) as cut:
                cut.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that waits for no writer."""
        self.upgrade()
        with self._reporting_failure(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is alone among the writers of all processes."""
        self.upgrade()
        inode = self._inode
        with self._reporting_failure(), self._locked() as connection:
            yield connection
        if self._find_file() != inode:
            raise DatabaseUnavailable("its file was removed or replaced during a write")

    def upgrade(self) -> None:
        """Create the tables, or migrate those of an earlier release. It is all or nothing."""
        with self._upgrading:
            if self._file and self._find_file() != self._inode:
                self._follow_file(self._file)
            if not self._upgraded:
                with self._reporting_failure():
                    self._migrate()
                self._upgraded = self._was_set_up = True

    def empty_log(self) -> None:
        """Erased text stays in SQLite's write-ahead log until this. It gives way to any reader."""
        if self._file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 0")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")

    def _migrate(self) -> None:
        try:
            with self._locked() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
                found = MigrationContext.configure(connection).get_current_revision()
                if found is None:
                    if self._was_set_up:
                        _log.error("the database has lost its tables, and starts again empty")
                    metadata.create_all(connection, checkfirst=False)
                    command.stamp(config, "head")
                else:
                    self._migrating = True  # A long migration is not to be interrupted.
                    command.upgrade(config, "head")
        except CommandError:
            detail = "it was written by a later release of Comity, or by another program"
            raise DatabaseUnavailable(detail, lasting=True) from None
        finally:
            self._migrating = False

    def _note_progress(self, *_: object) -> None:
        self._waiting_since[threading.get_ident()] = time.monotonic()

    def _find_file(self) -> int | None:
        with suppress(OSError):
            return self._file.stat().st_ino if self._file else None
        return None

    def _follow_file(self, path: Path) -> None:
        """SQLite would go on writing to a removed file, where nothing could ever be read again."""
        _log.error("the database's file was removed or replaced; what it held is no longer in use")
        self._engine.dispose()
        try:
            if self._find_file() is None:
                for suffix in ("-wal", "-shm"):
                    Path(f"{path}{suffix}").unlink(missing_ok=True)
                path.touch(mode=0o600)
        except OSError as error:
            raise DatabaseUnavailable(f"cannot create {path}: {error.strerror}") from None
        self._inode, self._upgraded = self._find_file(), False

    @contextmanager
    def _locked(self) -> Iterator[Connection]:
        lock = "BEGIN IMMEDIATE" if self._file else _TAKE_POSTGRESQL_LOCK
        with self._engine.begin() as connection:
            connection.exec_driver_sql(lock)
            yield connection

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        self._note_progress()
        try:
            yield
        except (exc.IntegrityError, exc.DataError):
            raise  # Faults of our own, whose messages may quote a post.
        except exc.DBAPIError as error:
            detail = str(error.orig).partition("\n")[0]
            if self._file:
                lasting = "locked" not in detail
            else:
                # A ProgrammingError is a missing table, or a user who may not create one.
                wrong_url = any(sign in detail for sign in _SIGNS_OF_A_WRONG_URL)
                lasting = wrong_url or isinstance(error, exc.ProgrammingError)
            # A connection stays read-only after its server no longer is, and a database can come
            # back empty. So the next use begins afresh.
            self._engine.dispose()
            self._upgraded = False
            raise DatabaseUnavailable(detail, lasting=lasting) from None
        finally:
            self._waiting_since.pop(threading.get_ident(), None)


def _create(path: Path, create: bool) -> None:
    try:
        if not path.exists():
            if not create:
                raise BadInput(f"there is no database at {path}")
            path.touch(mode=0o600)  # It will hold posts, and SQLite's other files copy its mode.
    except OSError as error:
        raise BadInput(f"cannot create the database {path}: {error.strerror}") from None


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # Left to itself, the driver would begin a transaction only at the first write.
        connect_args={"isolation_level": None, "timeout": _BUSY_TIMEOUT_MS / 1000},
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")

    return engine


def _postgresql(location: str) -> Engine:
    try:
        url = make_url(location)
    except (exc.ArgumentError, ValueError):
        url = None
    # An @ in the password would make the rest of it the host's name, which errors quote.
    if url is None or "@" in (url.host or ""):
        raise BadInput(
            "the database's URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any @ or / in the password percent-encoded"
        )
    query = {**_POSTGRESQL_DEFAULTS, **url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg", query=query),
        # Each statement must see what was committed while the transaction waited for the lock.
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        # PgBouncer may give each transaction another server, which lacks a prepared statement.
        connect_args={"prepare_threshold": None},
        hide_parameters=True,
    )
