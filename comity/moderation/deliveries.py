"""A delivery's way through the database: it is stored, scored, and then perhaps flagged."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from comity.github.actions import offered
from comity.moderation.notifications import Notifier
from comity.moderation.places import locate
from comity.moderation.policy import Policies, Policy
from comity.moderation.posts import Delivery, Post, RepositoryChange, SkipReason, Transfer
from comity.moderation.store import actions, erasure, flagging, history, outbox, repositories
from comity.moderation.store.flagging import Finding
from comity.moderation.verdicts import Scored, make_verdict, score_texts
from comity.moderation.worker import Effect
from comity.serving.callers import mark_as_webhook
from comity.serving.gateway import Gateway

_log = logging.getLogger("comity.webhooks")


def accept(
    connection: Connection,
    verdict_id: str,
    delivery: Delivery,
    policy: Policy,
    call_back: bool = False,
    *,
    scanned: bool = False,
) -> SkipReason | None:
    """Store a post for the worker. Deletions and moves wait for nothing, and are carried out here.

    A `scanned` post is an old one. It may get a flag, but nothing else follows from that.
    """
    source = repositories.identified(connection, delivery.source)
    gone = []
    if isinstance(delivery, RepositoryChange):
        repositories.note(connection, source, delivery.former_name)
        if delivery.deleted:
            gone = erasure.erase_repository(connection, source)
    elif isinstance(delivery, Transfer):
        repositories.note(connection, source)
        repositories.move_thread(connection, source, delivery.destination)
    else:
        is_new = source["action"] == "created"
        flag = None if is_new else flagging.find(connection, locate(source))
        # A flag that knows its repository only by name shows what that name was.
        by_name = flag is not None and "repository_id" not in flag.source
        repositories.note(connection, source, flag.repository if flag and by_name else None)
        reason = policy.reason_to_skip(delivery)
        if source["action"] == "deleted":
            gone = erasure.erase_post(connection, locate(source))
        # The edit of a flagged post always counts, and so does one that may empty a waiting post.
        elif reason and not flag and (is_new or reason != "no_text"):
            return reason
        elif history.note_delivery(connection, verdict_id):
            payload = {"id": verdict_id, "source": source, "texts": delivery.written}
            marks = {"scanned": scanned, "exempt": bool(reason), "edit": _edit(delivery)}
            outbox.add(connection, "score", locate(source).post_key, payload | marks)
    for erased in gone if call_back else ():
        _withdraw(connection, erased.post_key, erased.source)
    return None


@dataclass
class Scoring:
    """The handler of the jobs that `accept` stores."""

    gateway: Gateway
    policies: Policies
    notifier: Notifier
    call_back: bool

    async def score(self, payload: dict[str, Any]) -> Effect:
        """Score a post. The effect records all that follows from its verdict."""
        mark_as_webhook()
        policy = self.policies.of(payload["source"]["repository"])
        scored = await score_texts(self.gateway, policy, payload["texts"])
        verdict = make_verdict(payload["id"], payload["source"], scored)
        fields = {"verdict_id": verdict["id"], "url": payload["source"]["url"]}
        _log.info("verdict", extra=dict(fields, flagged=scored.flagged, assessed=scored.assessed))

        def record(connection: Connection) -> None:
            source = repositories.identified(connection, payload["source"])
            place = locate(source)
            deleted = history.is_deleted(connection, place, source)
            if not deleted:
                self._flag(connection, payload | {"source": source}, scored, policy)
            if self.call_back and not payload.get("scanned"):
                outbox.add(connection, "callback", place.post_key, verdict)
                if deleted and scored.flagged:
                    _withdraw(connection, place.post_key, source, verdict["id"])

        return record

    def _flag(
        self, connection: Connection, payload: Mapping[str, Any], scored: Scored, policy: Policy
    ) -> None:
        source, scanned = payload["source"], payload.get("scanned", False)
        is_latest = history.note_version(
            connection, source, payload.get("edit"), assessed=scored.assessed, scanned=scanned
        )
        silent = scanned or payload.get("exempt", False) or not scored.flagged
        place, detectors = locate(source), scored.detectors if scored.flagged else []
        finding = Finding(
            place, source, payload["texts"], scored, detectors, silent=silent, scanned=scanned
        )
        earlier = flagging.find(connection, place)
        # A scan reads what a post says now, even if that version has been scored before.
        flag = flagging.apply(connection, finding, earlier, is_latest=is_latest or scanned)
        if flag is None or silent:
            return
        if flag.severity >= policy.notify_from:
            self.notifier.announce(connection, flag.id, flag.severity, source["repository"])
        graded = max(one.get("severity", 0) for one in scored.results.values())
        # A moderator who let so grave a text stand is not overruled for an edit of it.
        was_seen = earlier and earlier.decision and earlier.severity >= policy.hide_from
        if is_latest and graded >= policy.hide_from and not was_seen and "hide" in offered(source):
            actions.request(connection, flag, [actions.Wish("hide")], None)


def _edit(post: Post) -> list[str] | None:
    """Short digests of the body before and after an edit, which tell the order of two edits."""
    if post.replaced is None:
        return None
    return [history.digest(text or "")[:8] for text in (post.replaced, post.texts["body"])]


def _withdraw(
    connection: Connection, post_key: str, source: Mapping[str, Any], after: str = ""
) -> None:
    """Tell the callback that a flagged post is gone, so that its last word is not `flagged`."""
    if source.get("id") is not None:
        verdict_id = "verdict_" + history.digest(f"{post_key} {after}")
        source = {**source, "action": "deleted", "author": None, "sender": None}
        outbox.add(
            connection, "callback", post_key, make_verdict(verdict_id, source, Scored({}, {}))
        )
