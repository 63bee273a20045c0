"""Notifications, from the outbox to receivers on loopback."""

import asyncio
import logging

import pytest
from sqlalchemy import select

from comity.errors import BadInput, Unavailable
from comity.moderation.notifications import Notifier
from comity.moderation.settings import ModerationSettings
from comity.moderation.store.database import Database
from comity.moderation.store.schema import jobs
from tests.loopback import Loopback, Reply

SECRET = "secret-of-the-channel"
PAGE = "https://comity.example/base/review"


def notifier(urls, public_url="https://comity.example/base/"):
    return Notifier(ModerationSettings(notify=urls, public_url=public_url))


@pytest.fixture
def chat():
    with Loopback() as server:
        server.serve(f"/hooks/{SECRET}", {}, method="POST")
        host = server.url.removeprefix("http://")
        server.addresses = [f"json://{host}/hooks/{SECRET}", f"mmost://{host}/{SECRET}"]
        yield server


@pytest.fixture
def announced(tmp_path):
    """Announces some flags, and gives the jobs that this made."""

    def announce(sender, *flags):
        with Database(str(tmp_path / "comity.db")) as database, database.writing() as connection:
            for flag in flags:
                sender.announce(connection, *flag)
            return connection.execute(select(jobs).order_by(jobs.c.id)).all()

    return announce


def test_a_burst_is_one_message_for_each_address_with_the_worst_first(chat, announced):
    sender = notifier("\n ".join(chat.addresses))
    flags = [(number, 3 + number / 100, "acme/rocket") for number in range(1, 101)]
    for job in announced(sender, *flags, (100, 4.9, "acme/rocket"), (101, 4.5, "acme/docs")):
        assert SECRET not in str(job) and (job.due_at - job.created_at).total_seconds() > 29
        asyncio.run(sender.send(job.payload))
    plain, mattermost = (request.body for request in chat.requests)
    lines = plain["message"].splitlines()
    assert plain["title"] == "Comity: 101 new flags"
    assert lines[:2] == [
        f"Severity 4.9 of 5 in acme/rocket: {PAGE}#flag/100",
        f"Severity 4.5 of 5 in acme/docs: {PAGE}#flag/101",
    ]
    assert lines[5:] == [f"And 96 more: {PAGE}"] and lines[0] in mattermost["text"]


def test_a_repositorys_name_cannot_ping_or_link(chat, announced):
    sender = notifier(chat.addresses[0])
    (job,) = announced(sender, (1, 3.0, "a/@all <!here> [b](c)"))
    asyncio.run(sender.send(job.payload))
    assert not set("@<!>[]()") & set(chat.requests[0].body["message"])


def test_a_failure_names_the_address_by_its_place_only(chat, announced, caplog):
    caplog.set_level(logging.DEBUG)
    sender = notifier(" ".join(chat.addresses))
    chat.interrupt(f"/hooks/{SECRET}", Reply(404, {"message": f"no hook {SECRET}"}))
    job = announced(sender, (1, 3.0, "acme/rocket"))[1]
    with pytest.raises(Unavailable, match=r"address 2 of COMITY_NOTIFY \(Mattermost\)") as raised:
        asyncio.run(sender.send(job.payload))
    assert SECRET not in caplog.text + str(raised.value)
    asyncio.run(notifier(chat.addresses[0]).send(job.payload))
    assert len(chat.requests) == 1


def test_the_addresses_that_people_paste_are_understood():
    """Nothing is sent."""
    notifier(
        "https://hooks.slack.com/services/T000/B000/XXXX "
        f"https://discord.com/api/webhooks/{'1' * 18}/{'a' * 68} "
        "https://prod-1.westus.logic.azure.com:443/workflows/0a1b/triggers/manual/paths/invoke"
        "?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=abc "
        "matrixs://user:password@matrix.example/#room "
        "mailtos://user:password@mail.example?to=moderators@mail.example"
    )


def test_a_bad_setting_stops_start_up_without_being_quoted(chat, caplog):
    with pytest.raises(BadInput, match="address 2 is not one") as raised:
        notifier(f"{chat.addresses[0]} chat://{SECRET}")
    assert SECRET not in caplog.text + str(raised.value)
    with pytest.raises(BadInput, match="needs COMITY_PUBLIC_URL"):
        notifier(chat.addresses[0], public_url=None)
