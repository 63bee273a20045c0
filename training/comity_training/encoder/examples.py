"""What an encoder trains on: prepared sentences with targets for some of its heads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from comity.text import Prose
from comity.text.offsets import Span
from comity_training.data.grades import Grade

_PASSAGE_WORDS = 85
"""About one window of 128 tokens."""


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
    grade: Grade | None = None


@dataclass(frozen=True)
class Example:
    """A text, with targets for the whole of it and possibly for its sentences."""

    source: str
    label: int
    """The set's own label."""
    sentences: tuple[Sentence, ...]
    targets: tuple[Target, ...]
    kind: str = ""
    notable: bool = False
    """Whether our grades or the teachers find more in it than a label of 0 says."""

    def teaches(self) -> bool:
        """Whether it has any target. An unlabelled text has none until the teachers read it."""
        return bool(self.targets or any(sentence.targets for sentence in self.sentences))

    def highest(self, head: str) -> float | None:
        """The highest target that one of its sentences has for `head`."""
        values = (t.value for s in self.sentences for t in s.targets if t.head == head)
        return max(values, default=None)


def marked_sentences(
    prose: Prose,
    marks: Sequence[tuple[Span, Iterable[Target]]] = (),
    toxic_spans: Sequence[Span] | None = None,
) -> tuple[Sentence, ...]:
    """Hand each mark and span, given in the comment's offsets, to the sentences that it covers."""
    sentences = []
    for index, read in enumerate(prose.sentence_texts()):
        start, end = prose.sentences[index]
        targets = tuple(
            target
            for (first, last), marked in marks
            if min(end, last) - max(start, first) > min(end - start, last - first) / 2
            for target in marked
        )
        spans = None if toxic_spans is None else tuple(_as_read(prose, index, toxic_spans))
        sentences.append(Sentence(read, targets, spans))
    return tuple(sentences)


def passages(example: Example) -> list[Example]:
    """Cut a long text into examples of a window each, so that its calm parts can be drawn less.

    What is said of the whole text holds for every passage if it is a "no". A "yes" goes to the
    passage whose sentences bear it out, and a text with no such sentence stays whole.
    """
    parts = [replace(example, sentences=part) for part in _runs(example.sentences)]
    positive = [target for target in example.targets if target.value > 0.5]
    if len(parts) == 1 or any(not example.highest(target.head) for target in positive):
        return [example]
    for index, part in enumerate(parts):
        borne_out = [t for t in positive if part.highest(t.head) == example.highest(t.head)]
        targets = tuple(t for t in example.targets if t in borne_out or t not in positive)
        label, kind = (example.label, example.kind) if borne_out else (0, "")
        parts[index] = replace(part, targets=targets, label=label, kind=kind)
    return parts


def _runs(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, ...]]:
    start = words = 0
    for index, sentence in enumerate(sentences):
        own = sentence.text.count(" ") + 1
        if words and words + own > _PASSAGE_WORDS:
            yield tuple(sentences[start:index])
            start, words = index, 0
        words += own
    yield tuple(sentences[start:])


def _as_read(prose: Prose, sentence: int, spans: Sequence[Span]) -> Iterator[Span]:
    """Spans of the comment, as offsets in one sentence's text."""
    start, end = prose.sentences[sentence]
    if spans := [(first, last) for first, last in spans if first < end and last > start]:
        sources = [prose.mapped.original(at, at + 1)[0] for at in prose.positions(sentence)]
        for first, last in spans:
            if inside := [index for index, source in enumerate(sources) if first <= source < last]:
                yield inside[0], inside[-1] + 1
