"""Scoring a stream of rows in batches, so that one bad row costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from comity.api.texts import Analysis, TextResult
from comity.errors import ComityError, InferenceFailed, TooLarge
from comity.offline.files import Record

Score = Callable[[list[str]], Analysis]

# Enough for the models to group texts of like length, and few enough for the progress bar to move.
_BATCH_ROWS = 256
_BATCH_CHARACTERS = 1 << 19


@dataclass
class Row:
    """A record to score. Once scored it has a `result` or an `error`."""

    record: Record
    text: str = ""
    error: ComityError | None = None
    result: TextResult | None = None
    models: dict[str, str] = field(default_factory=dict)


def score_rows(rows: Iterable[Row], score: Score) -> Iterator[list[Row]]:
    """The rows, in order and in batches. A failure that is not one row's own is raised."""
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += sum(len(cell) for cell in row.record.cells.values() if isinstance(cell, str))
        if len(batch) >= _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            _fill([row for row in batch if not row.error], score)
            yield batch
            batch, characters = [], 0
    _fill([row for row in batch if not row.error], score)
    yield batch


def _fill(rows: Sequence[Row], score: Score) -> None:
    if not rows:
        return
    try:
        analysis = score([row.text for row in rows])
    except (InferenceFailed, TooLarge) as error:
        if len(rows) > 1:
            _fill(rows[: len(rows) // 2], score)
            _fill(rows[len(rows) // 2 :], score)
            return
        # If the plainest text fails too, the fault is not this row's.
        score(["Thanks."])
        reason = error.message.replace("texts[0]", "its text")
        rows[0].error = ComityError(f"{rows[0].record.place}: {reason}", code=error.code)
        return
    for row, result in zip(rows, analysis["results"], strict=True):
        row.result, row.models = result, analysis["models"]
