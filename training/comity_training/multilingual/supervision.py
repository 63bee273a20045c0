"""What the rows in other languages teach each head."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from comity.heads import CATEGORIES
from comity.text import prepare
from comity_training.data import catalogues
from comity_training.data.rows import Row
from comity_training.data.written import LEVELS
from comity_training.encoder.examples import Example, Target, marked_sentences
from comity_training.encoder.supervision import written_example
from comity_training.multilingual.recipe import COMMENTS, MIXED

T = Target
_ABUSE_HEADS = ("uncivil", "toxic", "discriminatory", *CATEGORIES)
_LABEL_WEIGHT = {"mlma": 0.4}
"""Its tweets were found by slurs, and many that it calls normal hold one."""
_MIXED_ROWS = 1000


def examples_in(sets: Mapping[str, Sequence[Row]]) -> list[Example]:
    """Examples from one part of one language's split. Texts without prose are dropped."""
    made = (_example(row) for rows in sets.values() for row in rows)
    return [example for example in made if example.sentences]


def mixed_examples(english: Sequence[Row], others: Sequence[Row], seed: int) -> list[Example]:
    """Written English comments, each in one sentence with a technical remark of `others`.

    Such a sentence goes to this model alone, which must not let the remark dilute it.
    """
    rng = random.Random(seed)
    remarks = [row.text.rstrip(".?!。？！") for row in others if LEVELS[row.label] == "technical"]
    rows = []
    for row in rng.sample(english, min(len(english), _MIXED_ROWS)) if remarks else ():
        remark = rng.choice(remarks)
        if rng.random() < 0.5:
            text, shift = f"{remark}, {row.text}", len(remark) + 2
        else:
            text, shift = f"{row.text.rstrip('.?!')}, {remark}", 0
        spans = tuple((start + shift, end + shift) for start, end in row.spans)
        rows.append(replace(row, source=MIXED, text=text, spans=spans))
    return examples_in({MIXED: rows})


def _example(row: Row) -> Example:
    prose = prepare(row.text, multilingual=True)
    if row.source in (COMMENTS, MIXED):
        return written_example(row, prose)
    if row.source == catalogues.SOURCE:
        targets = [T("tone_bearing", 0.02, 0.5), *(T(head, 0) for head in _ABUSE_HEADS)]
        return Example(row.source, 0, marked_sentences(prose, toxic_spans=()), tuple(targets))
    return Example(row.source, row.label, marked_sentences(prose), tuple(_social_media(row)))


def _social_media(row: Row) -> list[Target]:
    """The label teaches toxicity, and hints at the rest. A harmless tweet may well be snide."""
    weight = _LABEL_WEIGHT.get(row.source, 1.0)
    targets = [T(name, value, 0.4) for name, value in row.categories.items()]
    if not row.label:
        unnamed = (name for name in ("discriminatory", *CATEGORIES) if name not in row.categories)
        hints = [T("uncivil", 0.1, 0.15), *(T(name, 0.01, 0.2) for name in unnamed)]
        return [T("toxic", 0.02, weight), *targets, *hints]
    # Only this set says how many raters agreed. The others count milder offence than the rubric.
    toxic = max(row.categories.values()) if row.source == "toldbr" else 0.85
    return [T("toxic", toxic, weight), *targets, T("uncivil", 0.8, 0.2), T("tone_bearing", 1, 0.2)]
