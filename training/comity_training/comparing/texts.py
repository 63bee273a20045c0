"""The comments that two models are compared on."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from comity.errors import BadInput
from comity.offline.files import TEXT, open_table, original_cell
from comity_training.data.own import load_own
from comity_training.data.split import normalise

_NO_LABELS = "no label column was found"


class Text(NamedTuple):
    """A row of the file. Rows of one group are drawn together for the intervals."""

    text: str
    label: int | None
    group: str


def read_texts(
    path: Path, detector: str, text_column: str | None, unlabelled: bool, **columns: str | None
) -> list[Text]:
    """A labelled file's distinct texts; of any other, every text, since each would be flagged."""
    if not unlabelled:
        try:
            rows = load_own(path, text_column=text_column, detector=detector, **columns)
            return [Text(row.text, row.label, row.key) for row in rows]
        except BadInput as error:
            if _NO_LABELS not in error.message or columns["positive"] is not None:
                raise
        print(f"note: {path}: {_NO_LABELS}, so accuracy is not measured", file=sys.stderr)
    with open_table(path, text_column, role=replace(TEXT, option="--text-column")) as table:
        texts = [original_cell(table.text(record)) for record in table]
        if not any(map(str.strip, texts)):
            raise BadInput(f"{table.name} holds no texts")
    return [Text(text, None, normalise(text)) for text in texts if text.strip()]
