"""The comments that two models are compared on."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from comity.errors import BadInput
from comity.offline.files import TEXT, open_table, original_cell
from comity_training.data.rows import Row
from comity_training.data.split import normalise


class Text(NamedTuple):
    """A row of the file. Rows of one group are drawn together for the intervals."""

    text: str
    label: int | None
    group: str


def labelled_texts(rows: Iterable[Row]) -> list[Text]:
    """From the rows of a user's labelled file."""
    return [Text(row.text, row.label, row.key) for row in rows]


def unlabelled_texts(path: Path, text_column: str | None) -> list[Text]:
    """Every row that has a text, repeats included, since each of them would be flagged."""
    with open_table(path, text_column, role=replace(TEXT, option="--text-column")) as table:
        texts = [original_cell(table.text(record)) for record in table]
        if not any(map(str.strip, texts)):
            raise BadInput(f"{table.name} holds no texts")
    return [Text(text, None, normalise(text)) for text in texts if text.strip()]
