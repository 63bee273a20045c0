"""Opening SQLite or PostgreSQL, bringing its schema up to date, and transactions.

Writers take turns on both: SQLite allows only one, and on PostgreSQL each takes the same lock. So
a function may read and then write without a race, and jobs are committed in the order of their ids.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from comity.errors import BadInput, Unavailable

_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_TIMEOUT_MS = 5000
# The time-out frees the lock of a gateway that froze or vanished within a transaction.
_TAKE_POSTGRESQL_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), "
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
_SIGNS_OF_A_WRONG_URL = ("authentication failed", "no password supplied", "does not exist")


class DatabaseUnavailable(Unavailable):
    """`detail` is for the operator alone. `lasting` says that waiting is unlikely to help."""

    code = "database_unavailable"

    def __init__(self, detail: str, *, lasting: bool = False) -> None:
        super().__init__("the database is not available; the service's log says why")
        self.detail, self.lasting = detail, lasting


class Database:
    """`location` is a file or a `postgresql://` URL. Its schema is upgraded at the first use."""

    def __init__(self, location: str, *, create: bool = True) -> None:
        self._is_file = "://" not in location
        self._engine = _sqlite(Path(location), create) if self._is_file else _postgresql(location)
        self._upgraded, self._upgrading = False, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._engine.dispose()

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
        with self._reporting_failure(), self._locked() as connection:
            yield connection

    def upgrade(self) -> None:
        """Create the tables, or migrate those of an earlier release. It is all or nothing."""
        with self._upgrading, self._reporting_failure():
            if self._upgraded:
                return
            config = Config()
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            try:
                with self._locked() as config.attributes["connection"]:
                    command.upgrade(config, "head")
            except CommandError:
                detail = "it was written by a later release of Comity, or by another program"
                raise DatabaseUnavailable(detail, lasting=True) from None
            except exc.ProgrammingError as error:  # Such as a user who may not create tables.
                raise DatabaseUnavailable(_first_line(error), lasting=True) from None
            self._upgraded = True

    def empty_log(self) -> None:
        """Erased text stays in SQLite's write-ahead log until this. It gives way to any reader."""
        if self._is_file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 0")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")

    @contextmanager
    def _locked(self) -> Iterator[Connection]:
        lock = "BEGIN IMMEDIATE" if self._is_file else _TAKE_POSTGRESQL_LOCK
        with self._engine.begin() as connection:
            connection.exec_driver_sql(lock)
            yield connection

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError, exc.ProgrammingError):
            raise  # Faults of our own, whose messages may quote a post.
        except exc.DBAPIError as error:
            detail = _first_line(error)
            if self._is_file:
                lasting = "locked" not in detail
            else:
                lasting = any(sign in detail for sign in _SIGNS_OF_A_WRONG_URL)
            raise DatabaseUnavailable(detail, lasting=lasting) from None


def _first_line(error: exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def _sqlite(path: Path, create: bool) -> Engine:
    try:
        if not path.exists():
            if not create:
                raise BadInput(f"there is no database at {path}")
            path.touch(mode=0o600)  # It will hold posts, and SQLite's other files copy its mode.
    except OSError as error:
        raise BadInput(f"cannot create the database {path}: {error.strerror}") from None
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # Left to itself, the driver would begin a transaction only at the first write.
        connect_args={"isolation_level": None, "timeout": _BUSY_TIMEOUT_MS / 1000},
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for setting in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=1",
            "secure_delete=1",
        ):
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
        hide_parameters=True,
    )
