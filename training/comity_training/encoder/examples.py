"""From rows of the table to what an encoder trains on: sentences, with targets for some heads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from comity.heads import KINDS
from comity.text import Prose, prepare
from comity.text.offsets import Span
from comity_training.data.table import GRADE, LABELLED_CATEGORIES, UNLABELLED, Label, Mark

GRADE_HEADS = tuple(f"grade_{grade}" for grade in range(1, 6))
"""Each asks whether a sentence has at least that grade."""
KIND_HEADS = tuple(f"kind_{kind}" for kind in KINDS)
SCHEME_HEADS = ("toxicr", "sgid", "ehsani", "tone", "civility", "useful")
TEACHER_HEADS = (*SCHEME_HEADS, *GRADE_HEADS, *LABELLED_CATEGORIES, *KIND_HEADS)


@dataclass(frozen=True, slots=True)
class Example:
    """Usually one sentence. Several if a label does not say which earned it: the highest counts."""

    source: str
    sentences: tuple[str, ...]
    targets: Mapping[str, float]
    """By head: a probability where it is a label, and a logit where it is the teachers' answer."""
    toxic_spans: tuple[Span, ...] | None = None
    """Offsets in the only sentence. None where nobody marked words."""


def examples_of(table: Iterable[Label]) -> list[Example]:
    """Every sentence of every text once, with the targets that the text's rows give it."""
    texts: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for row in table:
        # People's categories for news comments are too noisy to learn from.
        noisy = row.source == "civil_comments" and row.labelled_by == "people"
        texts[row.source, row.text] += [] if noisy else [row]
    examples: dict[tuple[str, tuple[str, ...]], Example] = {}
    for (source, text), rows in texts.items():
        for example in _examples(source, prepare(text), rows):
            examples.setdefault((source, example.sentences), example)
    return list(examples.values())


def _examples(source: str, prose: Prose, rows: Sequence[Label]) -> Iterator[Example]:
    sentences = prose.sentence_texts()
    groups: dict[tuple[int, ...], dict[str, float]] = {(i,): {} for i in range(len(sentences))}
    words: Sequence[Mark] | None = None
    for row in rows:
        for indexes, label, kind in _labelled_sentences(row, prose):
            targets = groups.setdefault(indexes, {})
            for head, value in _targets(row.scheme, label, kind).items():
                targets[head] = max(value, targets.get(head, 0))
        if row.scheme == "toxicr" and (row.marks or not row.label):
            words = row.marks
    for indexes, targets in groups.items():
        spans = None
        if words is not None and len(indexes) == 1:
            spans = tuple(_as_read(prose, indexes[0], words))
        yield Example(source, tuple(sentences[index] for index in indexes), targets, spans)


def _labelled_sentences(row: Label, prose: Prose) -> Iterator[tuple[tuple[int, ...], float, str]]:
    """Groups of sentences, each with the label and the kind of its highest sentence."""
    everything = tuple(range(len(prose.sentences)))
    if row.scheme == UNLABELLED or not everything:
        return
    if row.label == 0 or row.scheme == "useful":
        yield from (((index,), row.label, "") for index in everything)
        return
    unmarked = set(everything)
    for mark in row.marks:
        spans = enumerate(prose.sentences)
        if marked := tuple(i for i, (start, end) in spans if mark.start < end and mark.end > start):
            unmarked.difference_update(marked)
            yield marked, mark.label, mark.kind or row.kind * (row.scheme != GRADE)
    if len(unmarked) == len(everything):
        yield everything, row.label, row.kind
    else:
        yield from (((index,), 0, "") for index in unmarked)


def _targets(scheme: str, label: float, kind: str) -> dict[str, float]:
    if scheme == GRADE:
        targets = {head: float(label >= least) for least, head in enumerate(GRADE_HEADS, 1)}
    else:
        targets = {scheme: float(label)}
    if kind:
        targets |= {head: float(head == f"kind_{kind}") for head in KIND_HEADS}
    return targets


def _as_read(prose: Prose, sentence: int, marks: Sequence[Mark]) -> Iterator[Span]:
    """Marks in the comment, as offsets in one sentence's text."""
    start, end = prose.sentences[sentence]
    if marks := [mark for mark in marks if mark.start < end and mark.end > start]:
        sources = [prose.mapped.original(at, at + 1)[0] for at in prose.positions(sentence)]
        for mark in marks:
            if inside := [i for i, source in enumerate(sources) if mark.start <= source < mark.end]:
                yield inside[0], inside[-1] + 1
