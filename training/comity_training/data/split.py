"""The leak-free split. Fold 0 is for reporting; a slice of the other folds is for validation."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from comity_training.data.rows import Row

FOLDS = 5
_VALIDATION_ONE_IN = 7
_CALM_TRAINING_ONE_IN = 3
"""Thresholds are set where a few in a thousand calm comments pass, which takes thousands."""


@dataclass(frozen=True)
class Split:
    """Each set's rows, by set name."""

    train: dict[str, list[Row]]
    validation: dict[str, list[Row]]
    test: dict[str, list[Row]]


def normalise(text: str) -> str:
    """The form under which two texts count as the same."""
    return " ".join(text.lower().split())


def fold(key: object) -> int:
    """The fold, 0 to 4, of a key."""
    return _digest(str(key)) % FOLDS


def split_sets(sets: Mapping[str, Sequence[Row]]) -> Split:
    """Split all sets together, since they overlap.

    The test part is exactly fold 0. A row of another fold is dropped when it shares its text,
    its comment or its thread with a test row of any set; training is kept apart from
    validation in the same way.
    """
    rows = [row for members in sets.values() for row in members]
    aliases = _thread_aliases(rows)
    test = [row for row in rows if fold(row.key) == 0]
    rest = _apart_from(test, rows, aliases)
    validation = [row for row in rest if _is_validation(row, aliases)]
    train = _apart_from(validation, rest, aliases)

    def by_set(part: list[Row]) -> dict[str, list[Row]]:
        return {name: [row for row in part if row.source == name] for name in sets}

    return Split(by_set(train), by_set(validation), by_set(test))


def _digest(key: str) -> int:
    return int(hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8], 16)


def _is_validation(row: Row, aliases: Mapping[str, str]) -> bool:
    key = aliases[row.thread] if row.thread else row.key
    digest = _digest(f"validation:{key}")
    if row.source == "calm_threads":
        return digest % _CALM_TRAINING_ONE_IN != 1
    return digest % _VALIDATION_ONE_IN == 0


def _thread_aliases(rows: Iterable[Row]) -> dict[str, str]:
    """One name for each thread, where two sets hold it under different ids."""
    parent: dict[str, str] = {}
    threads_of_comment = defaultdict(set)

    def root(thread: str) -> str:
        while parent.setdefault(thread, thread) != thread:
            thread = parent[thread]
        return thread

    for row in rows:
        if row.thread:
            root(row.thread)
            if row.comment_id:
                threads_of_comment[row.comment_id].add(row.thread)
    for threads in threads_of_comment.values():
        first, *others = sorted({root(thread) for thread in threads})
        parent.update(dict.fromkeys(others, first))
    return {thread: root(thread) for thread in parent}


def _apart_from(
    held_out: Iterable[Row], rows: Iterable[Row], aliases: Mapping[str, str]
) -> list[Row]:
    def identities(row: Row) -> set[tuple[str, str]]:
        found = {
            ("text", normalise(row.text)),
            ("comment", row.comment_id),
            ("thread", aliases.get(row.thread, "")),
            (row.source, row.key),
        }
        return {identity for identity in found if identity[1] or identity[0] == "text"}

    taken = {identity for row in held_out for identity in identities(row)}
    return [row for row in rows if taken.isdisjoint(identities(row))]
