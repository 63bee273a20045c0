"""The schema, the outbox's leases, and databases that earlier releases wrote."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from comity.moderation.messages import DecisionRequest
from comity.moderation.store import actions, deciding, history, outbox
from comity.moderation.store.database import Database, DatabaseUnavailable
from comity.moderation.store.schema import deliveries, jobs, metadata, now
from tests.moderation import stored
from tests.moderation.desk import Desk
from tests.moderation.site import comment, deleted, edited

RELEASED = sorted(path.parent for path in stored.FOLDER.glob("*/expected.json"))


def add_jobs(database, *subjects):
    with database.writing() as connection:
        for number, subject in enumerate(subjects):
            outbox.add(connection, "callback", subject, {"source": {}, "number": number})


def numbers(claimed):
    return [job.payload["number"] for job in claimed]


def test_a_later_releases_database_is_refused(new_location):
    location = new_location()
    with Database(location) as database, database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'comity_999'")

    with Database(location) as database, pytest.raises(DatabaseUnavailable) as refusal:
        database.upgrade()

    assert refusal.value.lasting and "later release" in refusal.value.detail


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_database_opens_whole_and_carries_on(new_location, folder):
    location = new_location()
    stored.restore(folder, location)
    expected = json.loads((folder / "expected.json").read_text())

    with Database(location) as database:
        assert stored.holds(stored.contents(database), expected)
        with database.writing() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []
            flag_id = expected["flags"]["open"][0]["id"]
            by = deciding.Decider("lead", call_back=True)
            flag = deciding.decide(connection, flag_id, DecisionRequest(decision="dismiss"), by)
            assert flag["status"] == "dismissed"
            assert all(
                outbox.claim(connection, kind, 10) for kind in ("score", "callback", "label")
            )


def test_the_first_schemas_flags_jobs_and_labels_meet_later_events(new_location):
    location = new_location()
    stored.restore(stored.FOLDER / "comity_1", location)

    def event(number, name="Acme/Rocket"):
        """The stored comments have the numbers of their issues as ids."""
        payload = comment("Acme/Rocket", number=number)
        payload["repository"]["full_name"], payload["comment"]["id"] = name, number
        return payload

    def own_labels(number):
        (*_, job) = (one for one in desk.jobs("label") if one["source"]["number"] == number)
        return desk.write(actions.own_labels, job["source"])

    with Database(location) as database:
        desk = Desk(database)
        desk.score()
        assert desk.jobs("callback")[-1]["id"] == "verdict_2"

        desk.deliver(edited(event(2, "Acme/Comet"), "Grade 0"))
        flag = desk.flag(2)
        assert (flag["status"], flag["decision"], flag["edited"]) == ("open", "confirm", True)
        issue = {key: event(1, "Acme/Comet")[key] for key in ("repository", "issue")}
        desk.deliver(deleted(issue), event="issues")
        assert own_labels(1) == own_labels(3) == ["heated"]
        assert desk.flag(1)["status"] == "deleted" and not desk.is_labelled(1)
        assert desk.is_labelled(2) and not desk.is_labelled(3)
        desk.deliver(edited(event(4), "Grade 4", minute=5), edited(event(5), "Grade 4"))
        assert [desk.flag(number)["status"] for number in (4, 5)] == ["open", "deleted"]


def test_there_is_a_released_database_and_a_lost_field_would_show():
    assert RELEASED
    assert stored.holds({"a": [{"b": 1, "new": 2}]}, {"a": [{"b": 1}]})
    assert not any(stored.holds(found, {"a": [{"b": 1}]}) for found in ({"a": []}, {"a": [{}]}))


def test_a_job_waits_for_those_before_it_and_for_no_other(database):
    add_jobs(database, "first post", "first post", "second post")

    with database.writing() as connection:
        head, other = claimed = outbox.claim(connection, "callback", 10)
        outbox.postpone(
            connection, head, "refused", outbox.pause_after(head._replace(attempts=5000))
        )
        assert numbers(claimed) == [0, 2] and outbox.claim(connection, "callback", 10) == []
        due_at = connection.scalar(select(jobs.c.due_at).where(jobs.c.id == head.id))
        assert timedelta(minutes=3) < due_at - now() <= timedelta(minutes=5)
        assert outbox.retry(connection, [head.id, other.id]) == 1
        (again,) = outbox.claim(connection, "callback", 10)
        assert (again.id, again.attempts) == (head.id, 2) and outbox.finish(connection, again)
        assert numbers(outbox.claim(connection, "callback", 10)) == [1]


def test_a_lapsed_lease_passes_on_and_its_holder_can_no_longer_finish(database):
    add_jobs(database, "renewed", "lapsed", "released")

    with database.writing() as connection:
        renewed, lapsed, released = outbox.claim(connection, "callback", 10)
        connection.execute(jobs.update().values(due_at=now()))
        outbox.renew(connection, [renewed, released])
        outbox.release(connection, [released])
        taken_over = outbox.claim(connection, "callback", 10)

        assert numbers(taken_over) == [1, 2]
        assert not outbox.finish(connection, lapsed) and outbox.finish(connection, taken_over[0])


def test_writers_on_separate_connections_take_turns(database):
    def note_all(_):
        firsts = []
        for number in range(20):
            with database.writing() as connection:
                firsts.append(history.note_delivery(connection, f"verdict_{number}"))
        return sum(firsts)

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(note_all, range(3))) == 20


def test_only_old_deliveries_are_forgotten(database):
    with database.writing() as connection:
        rows = [{"id": str(days), "seen_at": now() - timedelta(days=days)} for days in (29, 31)]
        connection.execute(deliveries.insert(), rows)

        history.forget_old(connection)

        assert connection.scalars(select(deliveries.c.id)).all() == ["29"]
