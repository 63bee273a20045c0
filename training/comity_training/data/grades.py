"""Our own labels on real comments, which a language model gave by docs/rubric.md.

Neither file holds any text: a comment is named by its digest.

grades.tsv grades each sentence. After the digest comes `OFFSET:GRADE` and letters for each sentence
that is not plain. The offset is that of the sentence's first character in text preparation 2. No
comment of fold 0 is in it.

comment_grades.tsv has one grade for a whole comment. Its rows of fold 0 are only for reporting.
"""

import hashlib
from functools import cache
from importlib import resources
from typing import NamedTuple

_CATEGORIES = {
    "T": "threat",
    "H": "identity_attack",
    "I": "insult",
    "S": "sexual",
    "P": "profanity",
}
# In order of precedence, since a sentence has one kind.
_KINDS = {
    "T": "threat",
    "H": "identity_attack",
    "I": "insult",
    "S": "insult",
    "P": "vulgarity",
    "m": "mocking",
    "r": "irony",
    "e": "entitlement",
    "i": "impatience",
    "b": "bitter_frustration",
}


class Grade(NamedTuple):
    """One sentence's grade, from 0 to 5. The default is a plain sentence."""

    level: int = 0
    letters: str = ""

    @property
    def discriminatory(self) -> bool:
        """Whether it attacks a sex, gender or orientation."""
        return "D" in self.letters

    @property
    def categories(self) -> set[str]:
        """The rubric's categories that it is in."""
        return {name for letter, name in _CATEGORIES.items() if letter in self.letters}

    @property
    def kind(self) -> str:
        """Its kind of incivility, or "" if it has none."""
        kinds = (name for letter, name in _KINDS.items() if letter in self.letters)
        return next(kinds, "") if self.level >= 2 else ""


def text_digest(text: str) -> str:
    """The name under which a comment's grades are filed."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


@cache
def load_grades() -> dict[str, dict[int, Grade]]:
    """For each graded comment's digest, the grades of its sentences by their offsets."""
    file = resources.files("comity_training.data") / "grades.tsv"
    grades = {}
    for line in file.read_text("utf-8").splitlines()[1:]:
        digest, _, sentences = line.partition("\t")
        marks = (mark.split(":") for mark in sentences.split())
        grades[digest] = {int(offset): Grade(int(code[0]), code[1:]) for offset, code in marks}
    return grades


@cache
def load_comment_grades() -> dict[str, dict[str, int]]:
    """For each set, the grade of each whole comment by its digest."""
    file = resources.files("comity_training.data") / "comment_grades.tsv"
    grades: dict[str, dict[str, int]] = {}
    for line in file.read_text("utf-8").splitlines()[1:]:
        name, digest, grade = line.split("\t")
        grades.setdefault(name, {})[digest] = int(grade)
    return grades
