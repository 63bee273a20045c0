"""A sheet on which a community labels its own threads."""

import logging
from collections.abc import Iterable
from typing import TextIO

from comity.offline.files import CsvWriter
from comity.offline.threads.sources.discussion import Discussion
from comity.threads.conversation import TITLE, arrange, bot_logins
from comity.threads.model import LABELS

_COLUMNS = ("thread", *LABELS, "role", "text", "created_at", "url")
# Excel breaks a row whose cell has over 32,767 UTF-16 units.
_CELL_BYTES = 64_000
_log = logging.getLogger(__name__)


def write_sheet(threads: Iterable[Discussion], stream: TextIO, bots: Iterable[str] = ()) -> int:
    """A row for each person's message, with roles in place of names. Returns how many threads."""
    writer = CsvWriter(stream, _COLUMNS)
    left_out = bot_logins(bots)
    names: set[str] = set()
    for thread in threads:
        turns = arrange(thread, left_out).spoken
        if not turns:
            continue
        name = thread.id
        while name in names:
            name = f"{name} ({len(names) + 1})"
        names.add(name)
        labels: dict[str, str] = {label: written[0] for label, written in thread.judgements.items()}
        for turn in turns:
            text = turn.text.encode("utf-16-le", "replace")[:_CELL_BYTES].decode(
                "utf-16-le", "ignore"
            )
            if len(text) < len(turn.text):
                _log.warning("note: a message of %s was cut to fit a spreadsheet's cell", name)
            is_title = turn.given_at == TITLE
            moment = None if is_title else thread.messages[turn.given_at].created_at
            writer.write(
                {
                    "thread": name,
                    **(labels if turn is turns[0] else {}),
                    "role": turn.role,
                    "text": text,
                    "created_at": moment.isoformat().replace("+00:00", "Z") if moment else "",
                    "url": thread.url if is_title else thread.links[turn.given_at],
                }
            )
    return len(names)
