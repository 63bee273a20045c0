"""A linear model over word and character n-grams, which costs a small part of an encoder.

Each n-gram is hashed to a row of weights, so there is no vocabulary. A text's sentences are read
together in a few NumPy calls. The weights are integers, so that sums are exact and a sentence
scores the same whatever stands beside it.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.artifacts import damaged

LEXICAL = "lexical.npy"
ROWS = 1 << 18
"""Row 0 stands for no n-gram, and holds zeros."""
WEIGHT_UNIT = 1 / 256

_WINDOW_BYTES = 64
"""The first stage also scores each stretch of this length, so padding cannot dilute an insult."""
_WINDOW_HANDICAP = 0.5 / WEIGHT_UNIT
"""The highest of many stretches is high by chance. With more than this, padding hides abuse."""
_BYTES_AT_ONCE = 16_384
# Opens each sentence. No n-gram reaches across its spaces, and its \1 counts as a word, so that the
# first and the last word of a sentence are in a pair too.
_OPENING = b"   \1 "
_FOLDED = bytes.maketrans(b"123456789", b"000000000")
_IN_WORD = np.array([chr(byte).isalnum() or byte in b"\1'" or byte > 127 for byte in range(256)])
_BASE = 0x01000193
_MULTIPLIERS = np.array([[0x9E3779B1], [0x85EBCA77], [0xC2B2AE3D], [0x27D4EB2F]], np.uint32)
_SHIFT = np.uint32(32 - (ROWS.bit_length() - 1))


class Features(NamedTuple):
    """The n-grams of some sentences."""

    rows: NDArray[np.uint32]
    """Shaped (4, bytes): the 3-gram, 4-gram, word and pair of words that start at each byte."""
    bounds: NDArray[np.intp]
    """The first byte of each sentence, and the end of the last."""


def features(sentences: Sequence[str]) -> Features:
    """Training uses this too. Changing it would change what stored weights mean."""
    encoded = [sentence.lower().encode(errors="replace") for sentence in sentences]
    bounds = np.cumsum([0, *(len(_OPENING) + len(one) for one in encoded)])
    size = int(bounds[-1])
    text = _OPENING.join([b"", *encoded, b""]).translate(_FOLDED)
    data = np.frombuffer(text, np.uint8)

    grams = np.zeros((4, size), np.uint32)
    grams[1] = np.ndarray((size,), "<u4", text, strides=(1,))
    np.bitwise_and(grams[1], 0xFFFFFF, out=grams[0])

    # A word's hash is the difference of two running sums, moved back to the word's own start.
    in_word = _IN_WORD.take(data)
    edges = (in_word[1:] != in_word[:-1]).nonzero()[0]
    before, last = edges[::2], edges[1::2]
    powers, inverses = _powers(len(data).bit_length())
    sums = (data * powers[: len(data)]).cumsum(dtype=np.uint32)
    words = (sums[last] - sums[before]) * inverses[before]
    starts = before[:-1] + 1
    grams[2, starts] = words[:-1]
    grams[3, starts] = words[:-1] * _MULTIPLIERS[0] + words[1:]

    grams *= _MULTIPLIERS
    grams >>= _SHIFT
    return Features(grams, bounds)


class LexicalModel:
    """Column 0 is the first stage's. Each of the others estimates one head's logit."""

    def __init__(self, weights: NDArray[np.int16], biases: Sequence[float]) -> None:
        self._weights, self._biases = weights, np.array(biases)

    @classmethod
    def load(cls, folder: Path, biases: Sequence[float]) -> "LexicalModel":
        """The one in a model's folder."""
        try:
            weights = np.load(folder / LEXICAL, allow_pickle=False)
        except (OSError, EOFError, ValueError) as error:
            raise damaged(folder, f"{LEXICAL} does not load: {error}") from error
        if weights.shape != (ROWS, len(biases)):
            raise damaged(folder, f"{LEXICAL} does not have the shape that the manifest gives")
        return cls(weights, biases)

    def logits(self, sentences: Sequence[str]) -> NDArray[np.float64]:
        """Shaped (sentences, columns). A sum of weights is divided by the root of its length."""
        if len(sentences) > 1 and sum(map(len, sentences)) > _BYTES_AT_ONCE:
            half = len(sentences) // 2
            return np.concatenate([self.logits(sentences[:half]), self.logits(sentences[half:])])
        rows, bounds = features(sentences)
        by_byte = self._weights.take(rows, 0).sum(0, np.int32)
        lengths = bounds[1:] - bounds[:-1]
        logits = np.add.reduceat(by_byte, bounds[:-1]) / np.sqrt(lengths)[:, None]
        if long := (lengths > _WINDOW_BYTES).nonzero()[0].tolist():
            sums = by_byte[:, 0].cumsum()
            windows = sums[_WINDOW_BYTES:] - sums[:-_WINDOW_BYTES]
            for index in long:
                highest = windows[bounds[index] : bounds[index + 1] - _WINDOW_BYTES].max()
                window = highest / _WINDOW_BYTES**0.5 - _WINDOW_HANDICAP
                logits[index, 0] = max(logits[index, 0], window)
        return logits * WEIGHT_UNIT + self._biases


@cache
def _powers(bits: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The first 2 ** bits powers of the hash's base, and their inverses, modulo 2 ** 32."""
    base, inverse = (np.full(1 << bits, one, np.uint32) for one in (_BASE, pow(_BASE, -1, 1 << 32)))
    return base.cumprod(dtype=np.uint32), inverse.cumprod(dtype=np.uint32)
