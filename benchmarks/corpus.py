"""The comments that every contender is given."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from comity.inference.loading import TEXT_MODELS, load_text_model
from comity.inference.model import EngineOptions
from comity.loadtest import samples
from comity_training.data.public import load_set
from comity_training.data.split import fold

T = TypeVar("T")
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_MADE_UP = 5000
_MOST_UNCLEARED = 6000


@cache
def comments(name: str, data: Path | None) -> list[str]:
    """A public set's distinct comments, less fold 0, which is kept for testing."""
    if data is None:
        return interleaved(sorted(samples.comments(_MADE_UP), key=len))
    texts = dict.fromkeys(row.text for row in load_set(name, data) if fold(row.key) != 0)
    return interleaved(sorted(filter(str.strip, texts), key=len))


def never_cleared(texts: Sequence[str]) -> list[str]:
    """Comments of three sentences each, made of those sentences that no first stage clears."""
    readers = [load_text_model(name, None, EngineOptions("cpu")) for name in TEXT_MODELS]

    def reaches_the_encoders(text: str) -> bool:
        jobs = (reader.preprocess(text) for reader in readers)
        return all(job.pieces and not job.cleared for job in jobs)

    found = (text[a:b] for text in texts for a, b in readers[0].prepare(text).sentences)
    sentences = filter(reaches_the_encoders, dict.fromkeys(found))
    joined = map("\n\n".join, batched(list(islice(sentences, _MOST_UNCLEARED)), 3))
    return interleaved(sorted(joined, key=len))


def interleaved(ordered: Sequence[T]) -> list[T]:
    """Reorder items sorted by size so that any run of them has the sizes of the whole.

    A slow contender reads a few hundred texts while a fast one reads thousands. In random order,
    one long text more or less would move the slow one's figure by a tenth.
    """
    places = sorted(range(len(ordered)), key=lambda place: (place * _GOLDEN_RATIO + 0.5) % 1)
    return [item for _, item in sorted(zip(places, ordered, strict=True), key=lambda pair: pair[0])]


def batched(items: Sequence[T], size: int) -> list[list[T]]:
    """Full batches only, so that every request holds the same number of items."""
    return [list(items[start : start + size]) for start in range(0, len(items) - size + 1, size)]
