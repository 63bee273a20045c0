"""Threads with a community's own `constructive` and `inclusive` labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import normalize

from comity.errors import BadInput
from comity.offline.threads.sources.discussion import Discussion
from comity.threads.conversation import Turn, arrange, bot_logins
from comity.threads.model import Label
from comity_training.data.split import fold, normalise

_YES = ("yes", "y", "true", "1", "1.0")
_NO = ("no", "n", "false", "0", "0.0")


@dataclass(frozen=True)
class LabelledThread:
    """People's messages in the order of time, and at least one label."""

    turns: list[Turn]
    labels: dict[Label, bool]

    @property
    def held_out(self) -> bool:
        """Whether it is in fold 0. Threads with the same words stay together, whoever spoke."""
        return fold(normalise(" ".join(turn.text for turn in self.turns))) == 0


def labelled_threads(
    discussions: Iterable[Discussion], bots: Iterable[str] = ()
) -> list[LabelledThread]:
    """Those that have a label and a person's message: a sheet may be only partly filled in."""
    left_out = bot_logins(bots)
    threads = []
    for discussion in discussions:
        labels = {
            label: _decision(discussion, label, written)
            for label, written in discussion.judgements.items()
        }
        turns = arrange(discussion, left_out).spoken
        if labels and turns:
            threads.append(LabelledThread(turns, labels))
    return threads


def _decision(discussion: Discussion, label: Label, written: Iterable[str]) -> bool:
    decisions = set()
    for value in written:
        spelling = re.sub(r"[\s_-]+(?=\D)", "", normalize("NFKC", value).lower()).rstrip(".")
        if spelling not in (*_YES, *_NO, label, f"not{label}"):
            raise BadInput(f"thread {discussion.id}: {label} is {value!r}; write yes or no")
        decisions.add(spelling in (*_YES, label))
    if len(decisions) > 1:
        raise BadInput(f"thread {discussion.id}: {label} is yes in one row and no in another")
    return decisions.pop()
