"""The databases in tests/stored/review, which every later release must open whole.

After adding a migration, `python -m tests.moderation.stored NAME` stores one of the new schema
beside them. Those already there never change.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

import psycopg
from sqlalchemy import select

from comity.api.bodies import write_json
from comity.moderation import deliveries
from comity.moderation.messages import DecisionRequest, FlagQuery, Status
from comity.moderation.places import locate, locate_text
from comity.moderation.platforms.github import read_github
from comity.moderation.store import deciding, flagging, history, listing, schema
from comity.moderation.store.database import Database
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import Scored
from tests.moderation.postgresql import running_postgresql
from tests.moderation.site import comment, deleted, edited

FOLDER = Path(__file__).resolve().parents[1] / "stored" / "review"
_SCORED = Scored(
    {"body": {"toxicity": {"label": "toxic", "score": 0.875, "spans": [{"start": 0, "end": 4}]}}},
    {"toxicity": "toxicity-0000000000"},
)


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


def _fill(connection):
    """A flag of every status and origin, and a job of every kind."""

    def scored(payload, detectors=("toxicity",)):
        post = read_github("issue_comment", payload)
        place = locate(post.source)
        finding = Finding(place, post.source, post.written, _SCORED, detectors, "model", "heated")
        history.note_version(connection, post.source)
        flagging.apply(connection, finding)
        return finding

    def decide(finding, *decisions):
        flag_id = flagging.find(connection, finding.place).id
        for decision in decisions:
            deciding.decide(connection, flag_id, DecisionRequest(decision=decision), "lead", True)

    posts = [comment("Acme/Rocket", f"Rude 🙄 text {n}\0.", number=n) for n in range(1, 7)]
    findings = [scored(payload) for payload in posts[:5]]
    decide(findings[1], "dismiss", "undo", "confirm")
    decide(findings[2], "dismiss")
    decide(findings[3], "confirm")
    scored(edited(posts[3], "Kind text."), detectors=())
    deliveries.accept(connection, "verdict_1", read_github("issue_comment", deleted(posts[4])))
    deliveries.accept(connection, "verdict_2", read_github("issue_comment", posts[5]))
    source, texts = {"url": None, "author": "writer"}, {"body": "Missed text."}
    missed = Finding(locate_text("Missed text."), source, texts, _SCORED, ["insult"], "report")
    deciding.report(connection, missed, "lead", call_back=False)
    suggested = replace(missed, place=locate_text("Fine text."), origin="suggestion")
    suggested = replace(suggested, source={"platform": "perspective"}, texts={"body": "Fine text."})
    deciding.suggest(connection, suggested, {"insult": False})


def _store(folder):
    folder.mkdir()
    with running_postgresql() as server:
        url = server.new_database()
        with Database(str(folder / "sqlite.db")) as sqlite, Database(url) as postgresql:
            with sqlite.writing() as connection:
                _fill(connection)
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
            target.execute(table.insert(), [row._asdict() for row in source.execute(select(table))])
        for name in ("flags", "decisions", "jobs"):
            target.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")


if __name__ == "__main__":
    _store(FOLDER / sys.argv[1])
