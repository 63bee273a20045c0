"""What an encoder trains on: prepared sentences with targets for some of its heads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from comity.text import prepare
from comity.text.masking import Span


class Target(NamedTuple):
    """A probability that a head should give, and how far to trust it."""

    head: str
    value: float
    weight: float = 1.0


@dataclass(frozen=True)
class Sentence:
    """A sentence as the model reads it."""

    text: str
    targets: tuple[Target, ...] = ()
    toxic_spans: tuple[Span, ...] | None = None
    """Offsets in `text`; None where nobody marked spans."""


@dataclass(frozen=True)
class Example:
    """A text, with targets for the whole of it and possibly for its sentences."""

    source: str
    label: int
    sentences: tuple[Sentence, ...]
    targets: tuple[Target, ...]
    kind: str = ""


def marked_sentences(
    text: str,
    marks: Sequence[tuple[Span, Iterable[Target]]] = (),
    toxic_spans: Sequence[Span] | None = None,
) -> tuple[Sentence, ...]:
    """Prepare `text`, and hand each mark and span, given in its offsets, to its sentences."""
    prose = prepare(text)
    sentences = []
    for (start, end), read in zip(prose.sentences, prose.sentence_texts(), strict=True):
        targets = tuple(
            target
            for (first, last), marked in marks
            if min(end, last) - max(start, first) > min(end - start, last - first) / 2
            for target in marked
        )
        spans = None
        if toxic_spans is not None:
            spans = tuple(
                (_shrunk(prose.text[start:first]), _shrunk(prose.text[start : min(last, end)]))
                for first, last in toxic_spans
                if first < end and last > start
            )
        sentences.append(Sentence(read, targets, spans))
    return tuple(sentences)


def _shrunk(prefix: str) -> int:
    """The length of a sentence's prefix once its white space is collapsed."""
    return len(" ".join(prefix.split())) + prefix[-1:].isspace()
