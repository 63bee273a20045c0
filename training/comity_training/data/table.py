"""The one table of labels, from which the text models are trained and measured.

A row is one answer to one scheme's question about one text. docs/training.md lists the schemes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from comity.api.languages import ENGLISH
from comity.heads import CATEGORIES, KINDS
from comity.text import prepare
from comity_training.data.behaviour import load_behaviour
from comity_training.data.grades import Grade, load_comment_grades, load_grades, text_digest
from comity_training.data.public import load_sets
from comity_training.data.rows import Row
from comity_training.data.split import Split, normalise, split_sets
from comity_training.data.written import LEVELS, is_validation, load_written

Part = Literal["train", "validation", "test"]

GRADE = "grade"
GRADED = ("calm_threads", "ehsani", "pushback", "heated_reviews", "atuc")
"""The sets of real GitHub comments that have grades. In fold 0, only atuc and ehsani do."""
UNLABELLED = "none"
"""The scheme of a text that nobody labelled. Students still learn the teachers' answers on it."""
WRITTEN = "written"
LABELLED_CATEGORIES = tuple(name for name in CATEGORIES if name != "severe_toxicity")
"""The rubric defines `severe_toxicity` as grade 5, so it needs no scheme."""

_SCHEME_OF_SET = {
    "toxicr": "toxicr",
    "gitter": "toxicr",  # The same people labelled it, by the same rules.
    "sgid": "sgid",
    "ehsani": "ehsani",
    "kernel_tone": "tone",
    "github_tone": "tone",
    "sentences": "civility",
    "usefulness": "useful",
}
_GRADE_OF_LEVEL = {"profane": 1, "uncivil": 3, "toxic": 4, "discriminatory": 4}
_GRADED_PREPARATION = 2


class Mark(NamedTuple):
    """A part of a text that earned it a label, in code points."""

    start: int
    end: int
    label: float = 1
    kind: str = ""


@dataclass(frozen=True, slots=True)
class Label:
    """One row. If it has `marks`, the rest of its text has the label 0."""

    text: str
    source: str
    key: str
    """What decides its fold: rows with one key stay together."""
    part: Part
    labelled_by: Literal["people", "model", "nobody"]
    scheme: str
    label: float
    """A grade from 0 to 5. In any other scheme 0 or 1, or the share of the raters who said yes."""
    kind: str = ""
    marks: tuple[Mark, ...] = ()
    language: str = ENGLISH


def build_table(data: Path) -> list[Label]:
    """Every English label: those of the public sets in `data`, and our own."""
    return table_of(load_sets(data))


def table_of(sets: Mapping[str, Sequence[Row]]) -> list[Label]:
    """The same for sets that have been read. A row that would leak is left out."""
    spans = {row.key: row for row in sets.get("toxispan", ())}
    quotations = defaultdict(list)
    for row in sets.get("sentences", ()):
        quotations[row.comment_id].append(row.text)

    split = split_sets(sets)
    table: list[Label] = []
    for part, row in rows_by_part(split):
        if row.source == "toxispan":
            continue
        text, marks = row.text, list[Mark]()
        if row.source == "toxicr" and (spanned := spans.get(row.key)) and spanned.text == text:
            marks = [Mark(*span) for span in spanned.spans]
        elif _SCHEME_OF_SET.get(row.source) == "tone":
            marks = list(_located(quotations[row.comment_id], text))
        labels = [*_published(row, part, marks), *_graded(row, part)]
        table += labels or [Label(text, row.source, row.key, part, "nobody", UNLABELLED, 0)]

    held_out = {normalise(row.text) for part, row in rows_by_part(split) if part != "train"}
    held_out.update(normalise(case.text) for case in load_behaviour())
    for row in load_written():
        if row.key not in held_out:
            table += written_labels(row, "validation" if is_validation(row) else "train")
    return table


def select(table: Iterable[Label], scheme: str | None = None, *sources: str) -> list[Label]:
    """One row for each text of the named sources, or of all: that of `scheme`, if one is named."""
    rows = (
        row
        for row in table
        if scheme in (None, row.scheme) and (not sources or row.source in sources)
    )
    if scheme is not None:
        return list(rows)
    return list({(row.source, row.key, row.text): row for row in rows}.values())


def rows_by_part(split: Split) -> Iterator[tuple[Part, Row]]:
    """Each row of a split, with the name of its part."""
    parts: dict[Part, dict[str, list[Row]]] = {
        "train": split.train,
        "validation": split.validation,
        "test": split.test,
    }
    return ((part, row) for part, sets in parts.items() for rows in sets.values() for row in rows)


def written_labels(row: Row, part: Part, language: str = ENGLISH) -> Iterator[Label]:
    """A written comment was labelled by the rubric, and for ToxiCR's and SGID's questions."""
    label = partial(Label, row.text, row.source, row.key, part, "model", language=language)
    level, marks = LEVELS[row.label], tuple(Mark(*span) for span in row.spans)
    grade = 5 if row.categories["severe_toxicity"] else _GRADE_OF_LEVEL.get(level, 0)
    yield label(GRADE, grade, row.kind if grade >= 3 else "")
    yield label("toxicr", int(level == "profane" or grade >= 4), "", marks)
    yield label("sgid", int(level == "discriminatory"))
    for name in LABELLED_CATEGORIES:
        yield label(name, row.categories[name])


def _published(row: Row, part: Part, marks: Sequence[Mark]) -> Iterator[Label]:
    label = partial(Label, row.text, row.source, row.key, part, "people")
    if scheme := _SCHEME_OF_SET.get(row.source):
        kind = row.kind if row.kind in KINDS else ""
        yield label(scheme, row.label, kind, tuple(marks) if row.label else ())
    for name, share in row.categories.items():
        yield label(name, share)


def _graded(row: Row, part: Part) -> Iterator[Label]:
    """Where people answered the same question about the text, their label stands alone."""
    label = partial(Label, row.text, row.source, row.key, part, "model")
    digest = text_digest(row.text)
    if (whole := load_comment_grades().get(row.source, {}).get(digest)) is not None:
        yield label(GRADE, whole)
    elif (by_offset := load_grades().get(digest)) is not None and part != "test":
        ends = dict(prepare(row.text, _GRADED_PREPARATION).sentences) if by_offset else {}
        grades: dict[tuple[int, int], Grade] = {
            (start, ends.get(start, start + 1)): grade for start, grade in by_offset.items()
        }
        marks = tuple(Mark(*span, one.level, one.kind) for span, one in grades.items() if one.level)
        worst = max(marks, key=lambda mark: mark.label, default=Mark(0, 0, 0))
        yield label(GRADE, worst.label, worst.kind, marks)
        # The raters of civil_comments seldom agree on a category, so we keep ours beside theirs.
        for name in LABELLED_CATEGORIES:
            if name not in row.categories or row.source == "civil_comments":
                marks = tuple(Mark(*span) for span, one in grades.items() if name in one.categories)
                yield label(name, int(bool(marks)), "", marks)
        if row.source != "sgid":
            marks = tuple(Mark(*span) for span, one in grades.items() if one.discriminatory)
            yield label("sgid", int(bool(marks)), "", marks)


def _located(quotations: Sequence[str], text: str) -> Iterator[Mark]:
    """Where the sentences that the labellers quoted stand in their comment."""
    for quotation in quotations:
        words = re.findall(r"[^\W_]+", quotation)
        if words and (found := re.search(r"[\W_]*".join(words), text, re.I)):
            yield Mark(*found.span())
