"""A database that fails in an unusual way heals, and nothing is acknowledged that is not stored."""

import asyncio
import os
import signal
from contextlib import aclosing, asynccontextmanager

import psycopg
import pytest
from sqlalchemy import Engine, event

from comity.errors import ComityError
from comity.moderation.callback import Callback
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import history
from comity.moderation.store.asynchronous import AsyncDatabase
from comity.moderation.store.database import Database, DatabaseUnavailable
from tests.loopback import Loopback, Reply
from tests.moderation.desk import Desk
from tests.moderation.site import comment, edited


def note(database, name):
    with database.writing() as connection:
        history.note_delivery(connection, name)


def is_stored(location, name):
    with Database(location, create=False) as database, database.reading() as connection:
        return history.is_delivered(connection, name)


def administer(postgresql, location, *statements):
    with psycopg.connect(postgresql.url("postgres"), autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement.format(location.rpartition("/")[2]))


def test_postgresql_turns_read_only_and_back(postgresql):
    location = postgresql.new_database()
    reconnect = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{}'"
    with Database(location) as database:
        note(database, "before")
        read_only = "ALTER DATABASE {} SET default_transaction_read_only = on"
        administer(postgresql, location, read_only, reconnect)
        with pytest.raises(DatabaseUnavailable):
            note(database, "refused")

        administer(postgresql, location, "ALTER DATABASE {} RESET ALL")
        note(database, "after")

    assert is_stored(location, "after")


def test_postgresql_comes_back_empty(postgresql, caplog):
    location = postgresql.new_database()
    with Database(location) as database:
        note(database, "before")
        administer(postgresql, location, "DROP DATABASE {} WITH (FORCE)", "CREATE DATABASE {}")

        with pytest.raises(DatabaseUnavailable):
            note(database, "refused")
        note(database, "after")

    assert is_stored(location, "after") and "lost its tables" in caplog.text


def test_a_frozen_server_process_holds_up_neither_later_writes_nor_the_stop(postgresql):
    location = postgresql.new_database()

    def process_id(connection):
        return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

    @asynccontextmanager
    async def frozen(database):
        frozen_id = await database.write(process_id)
        os.kill(frozen_id, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(frozen_id, signal.SIGCONT)

    async def run():
        database = AsyncDatabase(location, 3, lambda: None)
        await database.open()
        async with frozen(database):
            with pytest.raises(DatabaseUnavailable):
                await database.write(history.note_delivery, "unanswered")
            await database.write(history.note_delivery, "after")
        async with frozen(database):
            waiting = asyncio.create_task(database.write(process_id))
            await asyncio.sleep(0)
            await asyncio.wait_for(database.aclose(), 60)
            await asyncio.gather(waiting, return_exceptions=True)

    asyncio.run(run())
    assert is_stored(location, "after")


def test_a_write_that_is_slow_but_moving_is_not_cut_off(postgresql):
    location = postgresql.new_database()
    with Database(location) as database, database.writing() as connection:
        history.note_delivery(connection, "slow")
        database.interrupt(stuck_for_s=3600)

    assert is_stored(location, "slow")


def test_no_statement_is_prepared_because_a_pooler_would_lose_it(postgresql):
    with Database(postgresql.new_database()) as database:
        for number in range(10):
            note(database, str(number))

        with database.reading() as connection:
            assert not connection.exec_driver_sql("SELECT * FROM pg_prepared_statements").all()


@pytest.mark.parametrize("pattern", ["comity.db", "comity.db*"])
def test_a_removed_file_is_made_again_and_not_written_to(tmp_path, caplog, pattern):
    location = str(tmp_path / "comity.db")

    def remove():
        for file in tmp_path.glob(pattern):
            file.unlink()

    with Database(location) as database:
        with pytest.raises(DatabaseUnavailable), database.writing() as connection:
            history.note_delivery(connection, "during")
            remove()
        note(database, "between")
        remove()
        note(database, "after")

        assert is_stored(location, "after") and "removed or replaced" in caplog.text
        assert (tmp_path / "comity.db").stat().st_mode & 0o077 == 0


def test_nothing_needs_what_sqlite_lacked_before_3_35(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.dbapi2.sqlite_version_info", (3, 34, 1))
    statements = []

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        with Database(str(tmp_path / "comity.db")) as database:
            desk, payload = Desk(database), comment("acme/rocket", "Grade 3")
            desk.deliver(payload, edited(payload, "Grade 5"))
            assert desk.decide(desk.flag(), "confirm", actions=["hide"])["severity"] == 5
    finally:
        event.remove(Engine, "before_cursor_execute", record)

    assert statements and not [s for s in statements if "RETURNING" in s or "DROP COLUMN" in s]


def test_a_silent_or_absent_callback_is_a_failure():
    async def failure(url, timeout_s):
        settings = {"webhook_callback_url": url, "webhook_callback_secret": "plain"}
        async with aclosing(
            Callback(ModerationSettings(**settings, webhook_timeout_s=timeout_s))
        ) as callback:
            with pytest.raises(ComityError) as caught:
                await callback.send({"id": "verdict_1"})
        return caught.value.message

    with Loopback() as silent:
        silent.interrupt("/", Reply(hang=True))
        assert asyncio.run(failure(silent.url, 0.2)) == "no answer within COMITY_WEBHOOK_TIMEOUT_S"
    assert asyncio.run(failure(silent.url, 60)) == "the callback cannot be reached (ConnectError)"
