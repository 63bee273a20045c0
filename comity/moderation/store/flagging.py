"""Raising flags, and taking them from state to state. The thread's label follows every change."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from comity.moderation import states
from comity.moderation.messages import Origin
from comity.moderation.places import Place, repository_key
from comity.moderation.store import actions, history, listing
from comity.moderation.store.schema import flags, former_ranks, now, scores
from comity.moderation.verdicts import Scored, quotations

# A quotation is compared with this many flags of its repository, those of its thread first.
# Other writers wait meanwhile, so a post that quotes more sentences is queued without comparing.
_QUOTABLE_FLAGS, _QUOTABLE_SENTENCES = 50, 20


@dataclass(frozen=True)
class Finding:
    """A scored post. `detectors` are those that flag it, or that a person says should have.

    Nothing automatic follows from a `silent` finding.
    """

    place: Place
    source: Mapping[str, Any]
    texts: Mapping[str, str]
    scored: Scored
    detectors: Sequence[str]
    origin: Origin = "model"
    silent: bool = False
    scanned: bool = False

    @property
    def only_quotes(self) -> bool:
        """Whether, if it needs a flag, that is for a quotation or a code block."""
        return self.origin == "model" and not self.scored.flagged


def find(connection: Connection, place: Place) -> Row[Any] | None:
    """A post's flag, if it has one."""
    own = matches = flags.c.post_key == place.post_key
    if place.opens_thread:  # A link or a transfer may have given it another id.
        matches |= (flags.c.thread_key == place.thread_key) & flags.c.opens_thread
    return connection.execute(select(flags).where(matches).order_by(own.desc(), flags.c.id)).first()


def apply(
    connection: Connection, finding: Finding, flag: Row[Any] | None, *, is_latest: bool
) -> Row[Any] | None:
    """Take a version of a post into account. Gives its flag if this is now the text to judge.

    The worst version stays, in whatever order they arrive, so that abuse cannot be edited away.
    """
    if flag is not None and (finding.scanned or flag.status == "deleted"):
        return None
    if flag is not None and flag.origin == "report" and flag.texts is not None:
        flag = _complete(connection, flag, finding.source)
        if finding.source["action"] == "created":
            return None
    wanted = finding.scored.flagged or _quotes_new_abuse(connection, finding)
    if flag is None:
        return open_flag(connection, finding, None, edited=not is_latest) if wanted else None

    on_platform = flag.texts if flag.current_texts is None else flag.current_texts
    is_judged = finding.texts == flag.texts and flag.status != "cleared"
    rank = (not finding.only_quotes, finding.scored.severity)
    is_worse = rank > (not flag.quoted_abuse, flag.severity)
    needs_text = flag.texts is None or flag.status not in ("open", "confirmed")
    if wanted and not is_judged and (is_worse or (is_latest and needs_text)):
        current = None if is_latest else on_platform
        return open_flag(connection, finding, flag, current_texts=current)
    if is_latest and finding.texts != on_platform:
        current = None if is_judged or flag.texts is None else finding.texts
        change(connection, flag, "edit", current_texts=current)
    return None


def open_flag(
    connection: Connection, finding: Finding, earlier: Row[Any] | None, **columns: Any
) -> Row[Any]:
    """Make a finding the text to judge, in a new flag or in the post's `earlier` one."""
    source, scored = dict(finding.source), finding.scored
    if earlier is not None and not source.get("author"):  # GitLab names only the editor.
        source["author"] = earlier.source.get("author")
    by_detector = {
        name: max(result[name]["score"] for result in scored.results.values())
        for name in scored.models
    }
    values = {
        **finding.place._asdict(),
        **{key: (source.get(key) or "").lower() or None for key in ("repository", "author")},
        "repository_key": repository_key(source) if source.get("repository") else None,
        "source": source,
        "origin": earlier.origin if earlier and earlier.decision == "confirm" else finding.origin,
        "severity": scored.severity,
        "score": max((by_detector.get(name, 0.0) for name in finding.detectors), default=0.0),
        "results": scored.results,
        "texts": finding.texts,
        "current_texts": None,
        "text_stored_at": now(),
        "quoted_abuse": finding.only_quotes,
        "scanned": finding.scanned,
        "silent": finding.silent,
        **columns,
    }
    if earlier is None:
        created_at = history.written_at(source) if finding.scanned else None
        new = {"status": "open", "revision": 1, "created_at": created_at or now()}
        connection.execute(flags.insert(), new | values)
        flag = connection.execute(select(flags).filter_by(post_key=finding.place.post_key)).one()
        if actions.holds_label(flag):
            actions.queue_label(connection, flag)
    else:
        rank = {"flag_id": earlier.id, "severity": earlier.severity, "score": earlier.score}
        connection.execute(former_ranks.insert(), rank)
        connection.execute(scores.delete().where(scores.c.flag_id == earlier.id))
        flag = change(connection, earlier, "flag", **values)
    rows = [
        {
            "flag_id": flag.id,
            "detector": name,
            "model": scored.models.get(name),
            "score": by_detector.get(name),
            "flagged": name in finding.detectors,
        }
        for name in {*by_detector, *finding.detectors}
    ]
    connection.execute(scores.insert(), rows)
    if not finding.only_quotes:
        _drop_quoting_flags(connection, flag)
    return flag


def state_of(flag: Row[Any]) -> states.State:
    """A stored flag's state."""
    return states.State(flag.status, flag.decision, flag.edited, flag.texts is not None)


def change(connection: Connection, flag: Row[Any], event: states.Event, **columns: Any) -> Row[Any]:
    """Apply an event with any other `columns`, if it can happen. No state changes elsewhere."""
    state = states.after(state_of(flag), event)
    if state is None:
        return flag
    values = {"status": state.status, "decision": state.decision, "edited": state.edited}
    if not state.has_text:
        erased = ("texts", "current_texts", "text_stored_at", "author", "author_digest")
        columns |= dict.fromkeys(erased)
        columns["source"] = {**flag.source, "author": None, "sender": None}
    update = flags.update().where(flags.c.id == flag.id).values(revision=flag.revision + 1)
    connection.execute(update.values({**columns, **values}))
    changed = listing.row(connection, flag.id)
    if actions.holds_label(changed) != actions.holds_label(flag):
        actions.queue_label(connection, changed)
    return changed


def _complete(connection: Connection, flag: Row[Any], source: Mapping[str, Any]) -> Row[Any]:
    """A reported link tells less of a post than its delivery does, and above all not its author."""
    merged = {**flag.source, **{key: value for key, value in source.items() if value is not None}}
    values = {"source": merged, "author": (merged.get("author") or "").lower() or None}
    connection.execute(flags.update().where(flags.c.id == flag.id).values(values))
    return listing.row(connection, flag.id)


def _quotes_new_abuse(connection: Connection, finding: Finding) -> bool:
    """Whether a post quotes abuse that is not from a post that already has a flag."""
    quoted = quotations(finding.texts, finding.scored.results)
    if not quoted:
        return False
    others = (
        select(flags.c.texts, flags.c.current_texts)
        .where(flags.c.repository_key == repository_key(finding.source))
        .where(flags.c.post_key != finding.place.post_key, flags.c.texts.is_not(None))
        .order_by((flags.c.thread_key == finding.place.thread_key).desc(), flags.c.id.desc())
    )
    return not _are_from(quoted, connection.execute(others.limit(_QUOTABLE_FLAGS)).all())


def _drop_quoting_flags(connection: Connection, flag: Row[Any]) -> None:
    """A post can be scored before the one that it quotes. Its flag was then not needed."""
    untouched = (flags.c.thread_key == flag.thread_key, flags.c.quoted_abuse, flags.c.revision == 1)
    for other in connection.execute(select(flags).where(*untouched)).all():
        if _are_from(quotations(other.texts, other.results), [flag]):
            connection.execute(flags.delete().where(flags.c.id == other.id))


def _are_from(quoted: Sequence[str], rows: Sequence[Any]) -> bool:
    if len(quoted) > _QUOTABLE_SENTENCES:
        return False
    versions = (texts or {} for row in rows for texts in (row.texts, row.current_texts))
    known = "\n".join(_words(text) for texts in versions for text in texts.values())
    return all(_words(sentence) in known for sentence in quoted)


def _words(text: str) -> str:
    """Without the markup and line breaks, which quoting changes."""
    return re.sub(r"[\s>*_`~]+", " ", text).strip().casefold()
