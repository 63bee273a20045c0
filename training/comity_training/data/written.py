"""Comments written and labelled by a language model, for the blind spots of the public sets.

Most are minimal pairs: an offending comment beside a harmless one in nearly the same words. They
are training material only, and no figure is ever reported on them.
"""

import re
from collections.abc import Sequence
from importlib import resources
from importlib.resources.abc import Traversable

from comity.errors import BadInput
from comity.heads import CATEGORIES, KINDS
from comity_training.data.rows import Row
from comity_training.data.split import normalise

LEVELS = ("technical", "civil", "uncivil", "profane", "toxic", "discriminatory")
"""`Row.label` of a written comment is an index into these."""

BUNDLED = resources.files("comity_training.data")

_COLUMNS = ["label", "kind", "categories", "text"]
_MARKED = re.compile("⟦(.*?)⟧")
_BLOCK_ROWS = 10
_VALIDATION_ONE_IN = 14


def load_written() -> list[Row]:
    """Every bundled English comment."""
    files = sorted((BUNDLED / "comments").iterdir(), key=lambda file: file.name)
    return [row for file in files for row in read_written(file, "written")]


def read_written(file: Traversable, source: str) -> list[Row]:
    """One file's comments, with the toxic spans that their brackets mark.

    A row's `thread` names its file and its block of neighbouring lines, which holds whole pairs.
    """
    try:
        header, *lines = file.read_text("utf-8-sig").splitlines() or [""]
    except UnicodeDecodeError:
        raise BadInput(f"{file} is not UTF-8; save it so") from None
    if header.lower().split() != _COLUMNS:
        raise BadInput(f"{file} must open with the columns {', '.join(_COLUMNS)}, between tabs")
    rows = []
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        fields = line.split("\t")
        if problem := _problem(fields):
            raise BadInput(f"{file}, line {number + 2}: {problem}")
        level, kind, named, marked = fields
        text = _MARKED.sub(r"\1", marked)
        spans = tuple(
            (found.start() - 2 * index, found.end() - 2 * index - 2)
            for index, found in enumerate(_MARKED.finditer(marked))
        )
        rows.append(
            Row(
                source,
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


def is_validation(row: Row, one_in: int = _VALIDATION_ONE_IN) -> bool:
    """Whether a written row is held out. Real validation rows have too few threats to calibrate."""
    return int(row.thread.rpartition(":")[2]) % one_in == one_in // 2


def _problem(fields: Sequence[str]) -> str | None:
    if len(fields) != len(_COLUMNS):
        return f"it has {len(fields)} columns, not {len(_COLUMNS)}"
    level, kind, named, _ = fields
    choices = [(level, LEVELS), *((name, CATEGORIES) for name in named.split())]
    for value, known in [*choices, (kind, KINDS)] if kind else choices:
        if value not in known:
            return f"{value!r} is none of {', '.join(known)}"
    return None
