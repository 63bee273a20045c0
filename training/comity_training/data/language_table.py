"""The table's rows in other languages: public sets, programs' messages and written comments."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from anyascii import anyascii

from comity.errors import BadInput
from comity.heads import CATEGORIES
from comity_training.data import catalogues
from comity_training.data.behaviour import load_language_behaviour
from comity_training.data.languages import LANGUAGE_SETS
from comity_training.data.rows import Row
from comity_training.data.split import normalise, split_sets
from comity_training.data.table import Label, Part, rows_by_part, written_labels
from comity_training.data.written import (
    BUNDLED,
    LEVELS,
    is_validation,
    load_written,
    read_written,
)

COMMENTS = "comments"
"""The source of the written comments in other languages."""
MIXED = "mixed"
"""The source of those that are joined to English, or typed in plain Latin letters."""
OFFENCE = "offence"
"""The scheme of the public sets, which are from social media: is the text offensive?"""

_CATALOGUE_ROWS = 3000
_VALIDATION_ONE_IN = 7
"""Of the blocks of written comments. They alone show abuse as developers write it."""
_TYPED_IN_ASCII = ("ru", "tr")
_MIXED_ROWS = 40


def language_table(
    language: str, data: Path | None, locales: Path, comments: Path | None = None
) -> list[Label]:
    """No row repeats a test case, or a message of the catalogues that are kept for checking."""
    sets = {
        name: read(data) for name, (own, read) in LANGUAGE_SETS.items() if own == language and data
    }
    written = _comments(language, comments)
    sets[catalogues.SOURCE] = _catalogue_rows(locales, language)
    table: list[Label] = []
    held_out = {normalise(case.text) for case in load_language_behaviour().get(language, ())}
    for part, row in rows_by_part(split_sets(sets)):
        if part != "train":
            held_out.add(normalise(row.text))
        if row.source == catalogues.SOURCE:
            harmless = replace(row, categories=dict.fromkeys(CATEGORIES, 0.0))
            table += written_labels(harmless, part, language)
        else:
            label = partial(Label, row.text, row.source, row.key, part, "people", language=language)
            table += [label(OFFENCE, row.label), *(label(*one) for one in row.categories.items())]

    parts: dict[Part, list[Row]] = {"train": [], "validation": []}
    for row in written:
        if row.key not in held_out:
            parts["validation" if is_validation(row, _VALIDATION_ONE_IN) else "train"].append(row)
    english = [row for row in load_written() if not is_validation(row)]
    parts["train"] += list(varied(parts["train"], english, language))
    return table + [
        one for part in parts for row in parts[part] for one in written_labels(row, part, language)
    ]


def varied(own: Sequence[Row], english: Sequence[Row], language: str) -> Iterator[Row]:
    """A language's comments as people also type them: beside English, or without their letters."""
    rng = random.Random(language)
    if language in _TYPED_IN_ASCII:
        yield from (replace(row, source=MIXED, text=anyascii(row.text), spans=()) for row in own)
    harmless = [row for row in (*own, *english) if LEVELS[row.label] == "technical"]
    remarks, in_english = (
        [row.text.rstrip(".?!。？！") for row in harmless if (row.source == COMMENTS) == is_own]
        for is_own in (True, False)
    )
    insults = [row for row in own if row.spans and row.categories["insult"]]
    for _ in range(_MIXED_ROWS if remarks and in_english and insults else 0):
        yield _joined(rng.choice(english), rng.choice(remarks), rng)
        yield _joined(rng.choice(own), rng.choice(in_english), rng)
        # One foreign word in an English sentence: an insult, and a harmless one to match.
        insult, other = rng.choice(insults), rng.choice(harmless[: len(remarks)])
        word = insult.text[slice(*insult.spans[0])]
        alone = replace(insult, text=word, spans=((0, len(word)),))
        yield _joined(alone, rng.choice(in_english), rng)
        words = other.text.split() if " " in other.text else [other.text[: len(word)]]
        yield _joined(replace(other, text=rng.choice(words)), rng.choice(in_english), rng)


def _joined(row: Row, remark: str, rng: random.Random) -> Row:
    """The row in one sentence with a harmless remark, which must not dilute it."""
    if rng.random() < 0.5:
        text, shift = f"{remark}, {row.text}", len(remark) + 2
    else:
        text, shift = f"{row.text.rstrip('.?!。？！')}, {remark}", 0
    spans = tuple((start + shift, end + shift) for start, end in row.spans)
    return replace(row, source=MIXED, text=text, spans=spans)


def _catalogue_rows(locales: Path, language: str) -> list[Row]:
    rows = catalogues.load_catalogues(locales, language, catalogues.FOR_TRAINING, _CATALOGUE_ROWS)
    if not rows:
        raise catalogues.missing(locales, language, catalogues.FOR_TRAINING)
    # GNU's programs share many messages.
    checked = catalogues.load_catalogues(locales, language, catalogues.FOR_CHECKING, None)
    taken = {name for row in checked for name in (row.key, normalise(row.text))}
    return [row for row in rows if taken.isdisjoint((row.key, normalise(row.text)))]


def _comments(language: str, folder: Path | None) -> list[Row]:
    if folder is not None and not folder.is_dir():
        raise BadInput(f"the recipe's `comments`, {folder}, is not a folder")
    folders = [BUNDLED / "language_comments", *([folder] if folder else [])]
    files = [file for folder in folders if (file := folder / f"{language}.tsv").is_file()]
    if not files:
        raise BadInput(
            f"there are no written comments in the language {language}; put {language}.tsv in a "
            "folder, and name that in the recipe as `comments`"
        )
    return [row for file in files for row in read_written(file, COMMENTS)]
