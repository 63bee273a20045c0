"""ToxiCR's four networks. Each turns word vectors into one vector a text, ignoring padding."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d


class Pyramid(nn.Module):
    """DPCNN (Johnson and Zhang, 2017): residual convolutions, each block on half the length."""

    width = 64
    _BLOCKS = 7

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.region = nn.Conv1d(dimensions, self.width, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Conv1d(self.width, self.width, 3, padding=1) for _ in range(2 * self._BLOCKS)
        )
        # Each block starts as the identity, which lets them train without normalisation.
        for parameter in self.blocks[1::2].parameters():
            nn.init.zeros_(parameter)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        mask = mask[:, None, :]
        hidden = self.region(vectors.transpose(1, 2) * mask)
        for block in range(self._BLOCKS):
            if block:
                pooled = max_pool1d(hidden.masked_fill(~mask, -torch.inf), 3, stride=2, padding=1)
                mask = mask[:, :, ::2]
                hidden = pooled.masked_fill(~mask, 0)
            inner = self.blocks[2 * block](hidden.relu() * mask)
            hidden = hidden + self.blocks[2 * block + 1](inner.relu() * mask)
        return hidden.masked_fill(~mask, -torch.inf).amax(2)


class Recurrent(nn.Module):
    """An LSTM or GRU in one or both directions, then the largest and the mean of its states."""

    def __init__(
        self, dimensions: int, cell: type[nn.LSTM | nn.GRU], units: int, directions: int
    ) -> None:
        super().__init__()
        self.cells = nn.ModuleList(
            cell(dimensions, units, batch_first=True) for _ in range(directions)
        )
        self.width = 2 * directions * units

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(1, keepdim=True)
        # Reversing within each length keeps padding last. Packed sequences are slow on a CPU.
        places = (lengths - 1 - torch.arange(mask.shape[1], device=mask.device)).clamp(min=0)
        readings = (vectors, vectors.gather(1, places[:, :, None].expand_as(vectors)))
        states = torch.cat(
            [cell(reading)[0] for cell, reading in zip(self.cells, readings, strict=False)], 2
        )
        padding = ~mask[:, :, None]
        largest = states.masked_fill(padding, -torch.inf).amax(1)
        return torch.cat([largest, states.masked_fill(padding, 0).sum(1) / lengths], 1)


# ToxiCR's published code gives the widths, and reads in both directions with its GRU too.
_BODIES: dict[str, Callable[[int], Pyramid | Recurrent]] = {
    "dpcnn": Pyramid,
    "lstm": lambda dimensions: Recurrent(dimensions, nn.LSTM, dimensions, 1),
    "bilstm": partial(Recurrent, cell=nn.LSTM, units=50, directions=2),
    "gru": partial(Recurrent, cell=nn.GRU, units=80, directions=2),
}


class WordClassifier(nn.Module):
    """Embedding, hidden-state and classification layers; the last also sees the profanity count."""

    def __init__(self, kind: str, vectors: Tensor) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(vectors, freeze=False)
        self.dropout = nn.Dropout(0.2)
        self.body = _BODIES[kind](vectors.shape[1])
        self.head = nn.Linear(self.body.width + 1, 1)

    def forward(self, tokens: Tensor, profanity: Tensor, mask: Tensor) -> Tensor:
        """One logit a text."""
        summary = self.dropout(self.body(self.dropout(self.embedding(tokens)), mask))
        return self.head(torch.cat([summary, profanity], 1))[:, 0]
