"""The way from a delivery to a decision, on a real database but with no server and no model."""

import asyncio
import itertools
import re
from unittest.mock import Mock

from sqlalchemy import select

from comity.moderation import deliveries
from comity.moderation.acting import Acting
from comity.moderation.messages import DecisionRequest, FlagQuery
from comity.moderation.notifications import Notifier
from comity.moderation.places import locate, read_link
from comity.moderation.platforms.github import read_github
from comity.moderation.policy import Policies
from comity.moderation.settings import ModerationSettings
from comity.moderation.store import actions, deciding, listing, outbox, repositories
from comity.moderation.store.flagging import Finding
from comity.moderation.store.schema import jobs, metadata
from comity.moderation.verdicts import Scored

_ids = itertools.count()


class Grader:
    """Stands in for the models, so that a test can choose a post's severity: "Grade 4." has 4.

    A line that starts with ">" is a quotation, and a text that has "Polish" is not read.
    """

    async def analyze(self, texts, detectors, **_):
        (text,) = texts
        own = re.findall(r"^[^>\n]*Grade (\d(?:\.\d+)?)", text, re.M)
        severity = max(map(float, own), default=0.0)
        flagged, unread = severity >= 3, "Polish" in text
        quoted = [found.span(1) for found in re.finditer(r"^> (.*Grade [345].*)", text, re.M)]
        result = {
            "assessed": not unread,
            "flagged": flagged,
            "severity": severity,
            "incivility": {"label": "uncivil" if flagged else "civil", "score": severity / 5},
            "toxicity": {"label": "toxic" if severity >= 4 else "not_toxic", "score": severity / 5},
            "warnings": ["unsupported_language"] * unread + ["quoted_abuse"] * bool(quoted),
            "quoted_spans": [{"start": start, "end": end} for start, end in quoted],
        }
        return {"results": [result], "models": dict.fromkeys(detectors, "grader")}


class Desk:
    """It does the scoring jobs, and leaves the others in the outbox for a test to look at."""

    def __init__(self, database, policy=None):
        settings = ModerationSettings(
            policy=policy, notify="json://127.0.0.1:9", public_url="https://comity.example"
        )
        self.database, self.policies, self._labelled = database, Policies(settings), {}
        self._acting = Acting(None, Mock(), self.policies, None)
        self._scoring = deliveries.Scoring(Grader(), self.policies, Notifier(settings), True)

    def write(self, function, *arguments, **options):
        with self.database.writing() as connection:
            return function(connection, *arguments, **options)

    def deliver(self, *payloads, event="issue_comment", **options):
        for payload in payloads:
            delivery = read_github(event, payload)
            if isinstance(delivery, str):
                continue
            policy = self.policies.of(delivery.source["repository"])
            self.write(
                deliveries.accept, f"verdict_new_{next(_ids)}", delivery, policy, True, **options
            )
            self.score()

    def score(self):
        for job in self.write(outbox.claim, "score", 100):
            self.write(outbox.finish, job)
            self.write(asyncio.run(self._scoring.score(job.payload)))

    def flags(self, status="open", **query):
        return self.write(listing.page, FlagQuery(status=status, **query))["flags"]

    def flag(self, flag_id=1):
        return self.write(listing.one, flag_id)

    def decide(self, flag, decision, by="ana", **fields):
        request = DecisionRequest(decision=decision, **fields)
        decider = deciding.Decider(by, self._acting.wishes(flag["source"], request))
        return self.write(deciding.decide, flag["id"], request, decider)

    def report(self, payload, by="ana"):
        """By its link alone."""
        post = payload["comment"]
        source = self.write(repositories.identified, read_link(post["html_url"]))
        source |= {"url": post["html_url"], "author": None}
        scored = Scored({}, {}, severity=3)
        finding = Finding(
            locate(source), source, {"body": post["body"]}, scored, ["incivility"], "report"
        )
        return self.write(deciding.report, finding, deciding.Decider(by))

    def jobs(self, kind):
        with self.database.reading() as connection:
            query = select(jobs.c.payload).where(jobs.c.kind == kind).order_by(jobs.c.id)
            return connection.scalars(query).all()

    def is_labelled(self, number=7):
        """Do the label jobs, without which no label changes, and say if the thread has it."""
        while claimed := self.write(outbox.claim, "label", 100):
            for job in claimed:
                source = job.payload["source"]
                self._labelled[source["number"]] = self.write(actions.needs_label, source)
                self.write(outbox.finish, job)
        return self._labelled.get(number, False)

    def stored(self):
        with self.database.reading() as connection:
            return str([connection.execute(select(t)).all() for t in metadata.sorted_tables])


def empty(database):
    """Delete every row, so that the next flag is flag 1."""
    with database.writing() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
        is_sqlite = connection.dialect.name == "sqlite"
        connection.exec_driver_sql(
            "DELETE FROM sqlite_sequence" if is_sqlite else "ALTER SEQUENCE flags_id_seq RESTART"
        )
