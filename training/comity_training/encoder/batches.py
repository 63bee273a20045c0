"""Turning examples into tensors. Sentences share rows, so that little is padding."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from comity.inference.windows import WindowCutter
from comity_training.encoder.examples import Example

_MOST_WINDOWS = 10
"""A longer example keeps its opening and its ending."""


class Batch(NamedTuple):
    """A window is a sentence, or a part of a long one. The first four are shaped (rows, tokens)."""

    ids: Tensor
    positions: Tensor
    windows: Tensor
    """The number of each token's window. Padding has the number after the last."""
    toxic: Tensor
    """Whether each token is in a toxic span, or NaN where nobody marked words."""
    owners: Tensor
    """The number of each window's example."""


def collate(examples: Sequence[Example], cutter: WindowCutter, device: torch.device) -> Batch:
    """Tokenize and pack. Every example gets a window, even if it has no tokens."""
    windows: list[tuple[list[int], list[float]]] = []
    owners: list[int] = []
    for index, example in enumerate(examples):
        own = [window for text in example.sentences for window in _windows(example, text, cutter)]
        if len(own) > _MOST_WINDOWS:
            own = own[: _MOST_WINDOWS // 2] + own[-_MOST_WINDOWS // 2 :]
        windows += own
        owners += [index] * len(own)

    # Rows are filled with the longest window that still fits.
    rows: list[list[int]] = []
    room: list[int] = []
    width = max(cutter.max_tokens, *(len(ids) for ids, _ in windows))
    for number in sorted(range(len(windows)), key=lambda number: -len(windows[number][0])):
        size = len(windows[number][0])
        row = next((row for row, free in enumerate(room) if free >= size), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(width)
        rows[row].append(number)
        room[row] -= size

    cells = [
        [
            (token, position, number, toxic)
            for number in row
            for position, (token, toxic) in enumerate(zip(*windows[number], strict=True))
        ]
        + [(0, 0, len(windows), math.nan)] * free
        for row, free in zip(rows, room, strict=True)
    ]
    ids, positions, numbers, toxic = torch.tensor(cells, device=device).unbind(2)
    return Batch(
        ids.long(), positions.long(), numbers.long(), toxic, torch.tensor(owners, device=device)
    )


def _windows(
    example: Example, sentence: str, cutter: WindowCutter
) -> list[tuple[list[int], list[float]]]:
    encoding = cutter.tokenizer.encode(sentence, add_special_tokens=False)
    spans = example.toxic_spans
    toxic = [
        math.nan if spans is None else float(any(a < end and b > start for start, end in spans))
        for a, b in encoding.offsets
    ]
    return [
        (window.ids, [math.nan, *toxic[part.skipped :][: part.end - part.start], math.nan])
        for window in cutter.pack([encoding.ids])
        for part in window.segments
    ] or [([cutter.opening_id, cutter.closing_id], [math.nan] * 2)]
