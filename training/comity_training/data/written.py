"""Comments written and labelled by a language model, for the blind spots of the public sets.

Most are minimal pairs: an offending comment beside a harmless one in nearly the same words. They
are training material only, and no figure is ever reported on them.
"""

import re
from importlib import resources

from comity.heads import CATEGORIES
from comity_training.data.rows import Row
from comity_training.data.split import normalise

LEVELS = ("technical", "civil", "uncivil", "profane", "toxic", "discriminatory")
"""`Row.label` of a written comment is an index into these."""

_MARKED = re.compile("⟦(.*?)⟧")
_BLOCK_ROWS = 10
_VALIDATION_ONE_IN = 14


def load_written() -> list[Row]:
    """Every bundled comment, with the toxic spans that its brackets mark.

    A row's `thread` names its file and its block of neighbouring lines, which holds whole pairs.
    """
    rows = []
    folder = resources.files("comity_training.data") / "comments"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        for number, line in enumerate(file.read_text("utf-8").splitlines()[1:]):
            level, kind, named, marked = line.split("\t")
            text = _MARKED.sub(r"\1", marked)
            spans = tuple(
                (found.start() - 2 * index, found.end() - 2 * index - 2)
                for index, found in enumerate(_MARKED.finditer(marked))
            )
            rows.append(
                Row(
                    "written",
                    normalise(text),
                    text,
                    LEVELS.index(level),
                    thread=f"{file.name}:{number // _BLOCK_ROWS}",
                    kind=kind,
                    spans=spans,
                    categories={name: float(name in named.split()) for name in CATEGORIES},
                )
            )
    return rows


def is_validation(row: Row) -> bool:
    """Whether a written row is held out. Real validation rows have too few threats to calibrate."""
    return int(row.thread.rpartition(":")[2]) % _VALIDATION_ONE_IN == _VALIDATION_ONE_IN // 2
