"""The examples of a split: the public sets with our written comments, and a user's own rows."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from comity.errors import BadInput
from comity_training.data.behaviour import load_behaviour
from comity_training.data.rows import Row
from comity_training.data.split import Split, normalise, split_sets
from comity_training.data.written import is_validation, load_written


def split_with_written(sets: Mapping[str, Sequence[Row]]) -> Split:
    """Split the sets, and add the written comments that no held-out row or test case repeats."""
    split = split_sets(sets)
    parts = (*split.test.values(), *split.validation.values())
    held_out = {normalise(row.text) for rows in parts for row in rows}
    held_out.update(normalise(case.text) for case in load_behaviour())
    written = [row for row in load_written() if row.key not in held_out]
    return Split(
        {**split.train, "written": [row for row in written if not is_validation(row)]},
        {**split.validation, "written": [row for row in written if is_validation(row)]},
        split.test,
    )


def place_in(work: Path, name: str, *ingredients: object) -> Path:
    """A path named after all that goes into it, so that a changed run never resumes an old one."""
    digest = hashlib.sha256(repr(ingredients).encode()).hexdigest()[:12]
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot keep checkpoints in {work}: {error.strerror}") from error
    return work / f"{name}-{digest}"
