"""The databases in tests/stored/review, which every later release must open whole.

After adding a migration, `python -m tests.moderation.stored NAME` stores one of the new schema
beside them. Those already there never change.
"""

import json
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from typing import get_args

import psycopg
from sqlalchemy import select

from comity.api.bodies import write_json
from comity.moderation import deliveries
from comity.moderation.messages import FlagQuery, Status
from comity.moderation.places import locate_text
from comity.moderation.platforms.github import read_github
from comity.moderation.store import deciding, erasure, listing, schema
from comity.moderation.store.database import Database
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import Scored
from tests.moderation.desk import Desk
from tests.moderation.postgresql import running_postgresql
from tests.moderation.site import comment, deleted, edited

FOLDER = Path(__file__).resolve().parents[1] / "stored" / "review"


def restore(folder, location):
    if "://" in location:
        with psycopg.connect(location) as connection:
            connection.execute((folder / "postgresql.sql").read_text("utf-8"))
    else:
        shutil.copy(folder / "sqlite.db", location)


def contents(database):
    """What a user can get out of a database, and what it still has to do or to remember."""
    kept = (schema.jobs, schema.deliveries, schema.posts, schema.post_counts)
    with database.reading() as connection:
        found = {
            "flags": {
                status: listing.page(connection, FlagQuery(status=status))["flags"]
                for status in get_args(Status)
            },
            "export": list(listing.labelled(connection, None)),
        }
        for table in kept:
            rows = connection.execute(select(table).order_by(*table.primary_key))
            found[table.name] = [row._asdict() for row in rows]
    return json.loads(write_json(found))


def holds(found, expected):
    """Whether all of `expected` is there. A later release may add fields."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def _fill(database):
    """A flag of every status that can be reached and of every origin, with jobs of each kind."""
    desk = Desk(database)
    desk.deliver(comment("Acme/Rocket", "Grade 3", number=9))
    desk.write(erasure.expire, timedelta(0))
    posts = [comment("Acme/Rocket", f"🙄 Grade 4 in {n}\0.", number=n) for n in range(1, 7)]
    desk.deliver(*posts[:5], edited(posts[0], "Grade 5"))
    for flag_id, decision in ((3, "dismiss"), (3, "undo"), (4, "dismiss"), (5, "confirm")):
        desk.decide(desk.flag(flag_id), decision)
    desk.decide(desk.flag(3), "confirm", actions=["hide", "lock"], reply="reminder")
    desk.deliver(edited(posts[3], "Kind text."), deleted(posts[4]))
    desk.report(comment("Acme/Rocket", "Missed text."))
    source, texts = {"platform": "perspective"}, {"body": "Fine text."}
    suggested = Finding(
        locate_text("Fine text."), source, texts, Scored({}, {}), ["insult"], "suggestion"
    )
    desk.write(deciding.suggest, suggested, {"insult": False})
    waiting = read_github("issue_comment", posts[5])
    desk.write(deliveries.accept, "verdict_waiting", waiting, desk.policies.of("Acme/Rocket"))


def _store(folder):
    folder.mkdir()
    with running_postgresql() as server:
        url = server.new_database()
        with Database(str(folder / "sqlite.db")) as sqlite, Database(url) as postgresql:
            _fill(sqlite)
            (folder / "expected.json").write_text(json.dumps(contents(sqlite), indent=1) + "\n")
            _copy(sqlite, postgresql)
        command = [server.programs / "pg_dump", "--inserts", "--no-owner", "--no-acl", url]
        dump = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    # Comments and psql's own commands are left out.
    lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
    (folder / "postgresql.sql").write_text("\n".join(lines) + "\n", "utf-8")


def _copy(sqlite, postgresql):
    """So that the two hold the same times and ids."""
    with sqlite.reading() as source, postgresql.writing() as target:
        for table in schema.metadata.sorted_tables:
            for row in source.execute(select(table)):
                target.execute(table.insert(), row._asdict())
        for name in ("flags", "decisions", "jobs", "former_ranks"):
            target.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")


if __name__ == "__main__":
    _store(FOLDER / sys.argv[1])
