"""Comments written and labelled by a language model, for the blind spots of the public sets.

They are training material only: no figure is ever reported on them.
"""

import re
from importlib import resources

from comity_training.data.rows import Row
from comity_training.data.split import normalise

LEVELS = ("technical", "civil", "uncivil", "profane", "toxic", "discriminatory")
"""`Row.label` of a written comment is an index into these."""

_MARKED = re.compile("⟦(.*?)⟧")


def load_written() -> list[Row]:
    """Every bundled comment, with the toxic spans that its brackets mark."""
    rows = []
    folder = resources.files("comity_training.data") / "comments"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        for line in file.read_text("utf-8").splitlines()[1:]:
            level, kind, marked = line.split("\t")
            text = _MARKED.sub(r"\1", marked)
            spans = tuple(
                (found.start() - 2 * index, found.end() - 2 * index - 2)
                for index, found in enumerate(_MARKED.finditer(marked))
            )
            label = LEVELS.index(level)
            rows.append(Row("written", normalise(text), text, label, kind=kind, spans=spans))
    return rows
