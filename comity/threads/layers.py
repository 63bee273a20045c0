"""The article's representation of a conversation: messages by encoding by two roles.

Training and serving both build it here.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from comity.api.threads import Role
from comity.inference.model import ModelOutput
from comity.text import PREPARATION_VERSION, prepare

WORDS_IN_A_ROW = 512
PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2

_WORD = re.compile(r"\w+|[^\w\s]")


def words_of(text: str, preparation: int = PREPARATION_VERSION) -> list[str]:
    """The words and marks of a message's own prose, in lower case, as far as a row holds them."""
    return _WORD.findall(prepare(text, preparation).text.lower())[:WORDS_IN_A_ROW]


def word_numbers(vocabulary: Sequence[str]) -> dict[str, int]:
    """The number that stands for each word in a row."""
    return {word: number for number, word in enumerate(vocabulary, FIRST_WORD)}


def word_rows(messages: Sequence[Sequence[str]], numbers: Mapping[str, int]) -> NDArray[np.int32]:
    """One padded row of word numbers for each message's `words_of`."""
    rows = np.full((len(messages), WORDS_IN_A_ROW), PADDING, np.int32)
    for row, words in zip(rows, messages, strict=True):
        row[: len(words)] = [numbers.get(word, UNKNOWN) for word in words]
    return rows


def vector_rows(readings: Sequence[ModelOutput], width: int) -> NDArray[np.float32]:
    """One row of unit length for each message; a null row for one without prose."""
    rows = np.zeros((len(readings), width), np.float32)
    for row, reading in zip(rows, readings, strict=True):
        if vector := reading.get("vector"):
            row[:] = vector
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)


def stack_layers(rows: NDArray, roles: Sequence[Role], *, role_blind: bool = False) -> NDArray:
    """Shape (messages, encoding, 2): the author's layer, then the reviewers'.

    A message's row is null in the other side's layer. Role-blind, there is one layer for all.
    """
    if role_blind:
        return rows[:, :, None]
    by_author = np.array([role == "author" for role in roles], bool)[:, None]
    return np.stack([rows * by_author, rows * ~by_author], axis=2)
