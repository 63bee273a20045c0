"""The conversation network in PyTorch. `comity.threads.model` runs the same arithmetic in NumPy."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from comity.threads.layers import PADDING
from comity_training.encoder.fit import best_device

_MESSAGE_WIDTH = 24
_EXCHANGE_WIDTH = 48
_BATCH_THREADS = 16
_LEARNING_RATE = 0.01
_DROPOUT = 0.15


class ConversationNetwork(nn.Module):
    """Embeds each layer's row, reads each message beside the one before, and pools over the thread.

    A null row embeds to zero, so the layers tell the network who spoke. `inputs` is the size of the
    vocabulary or of a vector.
    """

    def __init__(self, inputs: int, layers: int, labels: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(inputs, _MESSAGE_WIDTH) * 0.1)
        self.exchange = nn.Linear(2 * layers * _MESSAGE_WIDTH, _EXCHANGE_WIDTH)
        self.verdict = nn.Linear(2 * _EXCHANGE_WIDTH, labels)

    def forward(self, threads: Sequence[NDArray]) -> Tensor:
        """Logits shaped (threads, labels), from arrays shaped (messages, encoding, layers)."""
        device = self.embedding.device
        rows = torch.from_numpy(np.concatenate(threads)).to(device).transpose(1, 2)
        embedded = self._embed(rows.flatten(0, 1)).reshape(len(rows), -1)
        embedded = functional.dropout(embedded, _DROPOUT, self.training)
        lengths = [len(thread) for thread in threads]
        messages = pad_sequence(list(embedded.split(lengths)), batch_first=True)
        previous = functional.pad(messages, (0, 0, 1, -1))
        exchanges = self.exchange(torch.cat([previous, messages], dim=2)).relu()
        counts = torch.tensor(lengths, device=device)[:, None]
        exchanges = exchanges * (torch.arange(max(lengths), device=device) < counts)[:, :, None]
        return self.verdict(torch.cat([exchanges.amax(1), exchanges.sum(1) / counts], dim=1))

    def _embed(self, rows: Tensor) -> Tensor:
        if rows.is_floating_point():
            return rows @ self.embedding
        present = rows != PADDING
        counts = present.sum(1)
        sums = functional.embedding_bag(
            rows[present].long(), self.embedding, counts.cumsum(0) - counts, mode="sum"
        )
        return sums / counts.clamp(min=1).sqrt()[:, None]

    @torch.no_grad()
    def probabilities(self, threads: Sequence[NDArray]) -> NDArray[np.float32]:
        """Shape (threads, labels)."""
        self.eval()
        starts = range(0, len(threads), _BATCH_THREADS)
        batches = [self(threads[start : start + _BATCH_THREADS]) for start in starts]
        return torch.cat(batches).sigmoid().cpu().numpy()


def fit_network(
    threads: Sequence[NDArray], targets: NDArray, inputs: int, *, epochs: int, seed: int
) -> ConversationNetwork:
    """`targets` is shaped (threads, labels), with NaN where a thread lacks a label.

    Both classes of a label weigh the same, so 0.5 is the threshold however rare one of them is.
    """
    torch.manual_seed(seed)
    device = best_device()
    network = ConversationNetwork(inputs, threads[0].shape[2], targets.shape[1]).to(device).train()
    share = np.nanmean(targets, axis=0)
    balance = np.where(targets == 1, 0.5 / share, 0.5 / (1 - share)) * ~np.isnan(targets)
    wanted, weights = (
        torch.tensor(array, dtype=torch.float32, device=device)
        for array in (np.nan_to_num(targets), balance)
    )
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.1)
    for epoch in tqdm(range(epochs), "conversation", mininterval=2, leave=False):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 2 * (1 - epoch / epochs))
        for batch in torch.randperm(len(threads)).split(_BATCH_THREADS):
            logits = network([threads[index] for index in batch.tolist()])
            loss = functional.binary_cross_entropy_with_logits(
                logits, wanted[batch], weights[batch]
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network.eval()
