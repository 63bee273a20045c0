"""A language model's second opinion on the training comments of the ehsani set.

One label for a whole comment is a noisy and thin signal. The model, which was not shown that
label, gave each comment a grade from 0 to 9 and named the sentences responsible. The file holds
digests and offsets, no text, and covers no comment of fold 0 or of validation.
"""

import hashlib
from functools import cache
from importlib import resources
from typing import NamedTuple


class Opinion(NamedTuple):
    """How likely a comment is uncivil, and where the sentences that make it so begin."""

    chance: float
    offsets: tuple[int, ...]


def text_digest(text: str) -> str:
    """The name under which an opinion is filed."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


@cache
def load_opinions() -> dict[str, Opinion]:
    """Every opinion, by the digest of its comment."""
    file = resources.files("comity_training.data") / "opinions.tsv"
    rows = (line.split("\t") for line in file.read_text("utf-8").splitlines()[1:])
    return {
        digest: Opinion(min(1.0, (int(grade) + 0.5) / 9), tuple(map(int, offsets.split())))
        for digest, grade, offsets in rows
    }
