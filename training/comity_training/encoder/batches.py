"""Turning examples into tensors. Windows are packed into shared rows, so little is padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from comity.inference.windows import Window, WindowCutter
from comity_training.encoder.examples import Example

UNLABELLED = -1.0


@dataclass(frozen=True)
class Batch:
    """Sentences are numbered through the batch; `len(owners)` marks a token outside any."""

    examples: Sequence[Example]
    ids: Tensor
    positions: Tensor
    windows: Tensor
    token_sentence: Tensor
    token_toxic: Tensor
    owners: Tensor
    """The example of each sentence."""


def collate(
    examples: Sequence[Example],
    cutter: WindowCutter,
    device: torch.device,
    max_windows: int | None = None,
) -> Batch:
    """Tokenize and pack. A text over `max_windows` keeps its opening and its ending."""
    owners: list[int] = []
    columns: list[tuple[list[int], list[int], list[float]]] = []
    total_sentences = sum(len(example.sentences) for example in examples)
    for index, example in enumerate(examples):
        encodings = [
            cutter.tokenizer.encode(sentence.text, add_special_tokens=False)
            for sentence in example.sentences
        ]
        for window in _ends(cutter.pack([encoding.ids for encoding in encodings]), max_windows):
            sentence_of = [total_sentences] * len(window.ids)
            toxic = [UNLABELLED] * len(window.ids)
            for sentence, start, end, skipped in window.segments:
                sentence_of[start:end] = [len(owners) + sentence] * (end - start)
                spans = example.sentences[sentence].toxic_spans
                if spans is not None:
                    toxic[start:end] = [
                        float(any(first < right and last > left for left, right in spans))
                        for first, last in encodings[sentence].offsets[
                            skipped : skipped + end - start
                        ]
                    ]
            columns.append((window.ids, sentence_of, toxic))
        owners.extend([index] * len(example.sentences))

    places, shape = _tightest([len(ids) for ids, _, _ in columns], cutter.max_tokens)
    ids, positions = torch.zeros(shape, dtype=torch.long), torch.zeros(shape, dtype=torch.long)
    windows, token_sentence = torch.full(shape, -1), torch.full(shape, total_sentences)
    token_toxic = torch.full(shape, UNLABELLED)
    for number, ((window_ids, sentence_of, toxic), (row, start)) in enumerate(
        zip(columns, places, strict=True)
    ):
        place = (row, slice(start, start + len(window_ids)))
        ids[place] = torch.tensor(window_ids)
        positions[place] = torch.arange(len(window_ids))
        windows[place] = number
        token_sentence[place] = torch.tensor(sentence_of)
        token_toxic[place] = torch.tensor(toxic)
    tensors = (
        ids,
        positions,
        windows,
        token_sentence.flatten(),
        token_toxic.flatten(),
        torch.tensor(owners),
    )
    return Batch(examples, *(tensor.to(device) for tensor in tensors))


def _ends(windows: list[Window], limit: int | None) -> list[Window]:
    if limit is None or len(windows) <= limit:
        return windows
    return windows[: limit // 2] + windows[-(limit - limit // 2) :]


def _tightest(lengths: list[int], max_tokens: int) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """The places and the shape that leave the least padding. A row may be wider than a window."""
    packings = [
        (*_first_fit(lengths, width), width)
        for width in range(max(lengths, default=1), max_tokens * 5 // 4, 2)
    ]
    places, rows, width = min(packings, key=lambda packing: packing[1] * packing[2])
    return places, (max(rows, 1), width)


def _first_fit(lengths: Sequence[int], width: int) -> tuple[list[tuple[int, int]], int]:
    """The row and the start of each length, and the number of rows."""
    used: list[int] = []
    places = [(0, 0)] * len(lengths)
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        row = next(
            (r for r, taken in enumerate(used) if taken + lengths[index] <= width), len(used)
        )
        if row == len(used):
            used.append(0)
        places[index] = (row, used[row])
        used[row] += lengths[index]
    return places, len(used)
