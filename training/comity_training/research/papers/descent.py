"""The training loop that BERT and the word-vector networks share."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from comity_training.encoder.fit import best_device, mixed_precision
from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.recipe import Schedule
from comity_training.research.papers.task import Settings, Task, labels_of

Encoded = dict[str, Tensor]
"""One text's arguments to a model. "tokens" has a row for each token."""
Encode = Callable[[Sequence[Sample]], list[Encoded]]

_BATCHES_SORTED_TOGETHER = 16
_PREDICTION_BATCH = 16
# ToxiCR divides its rows 8:1:1 into training, validation and test.
_VALIDATION_ONE_IN = 9


def fit(
    model: nn.Module, encode: Encode, task: Task, settings: Settings, schedule: Schedule
) -> None:
    """Train a model that gives one logit a text. The rate warms up and then falls to zero."""
    validation: list[Sample] = []
    if schedule.patience:
        task, validation = task.inner(_VALIDATION_ONE_IN)[0]
    train = task.drawn(settings)
    inputs, validation_inputs = encode(train), encode(validation)
    device = best_device()
    labels = torch.tensor(labels_of(train), dtype=torch.float32, device=device)
    model.to(device)
    optimizer = torch.optim.AdamW(
        model.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * math.ceil(len(train) / schedule.batch_size)
    warmup = schedule.warmup_steps
    rate = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / (warmup + 1), (steps - step) / max(steps - warmup, 1)),
    )

    torch.manual_seed(task.seed)
    random = Random(task.seed)
    best_loss, best_epoch, best_weights = math.inf, 0, None
    with tqdm(total=steps, desc="training", leave=False, disable=None) as progress:
        for epoch in range(schedule.epochs):
            model.train()
            for batch in _shuffled_batches(inputs, schedule.batch_size, random):
                with mixed_precision(device):
                    logits = model(**collate([inputs[index] for index in batch]))
                binary_cross_entropy_with_logits(logits.float(), labels[batch]).backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
                optimizer.step()
                optimizer.zero_grad()
                rate.step()
                progress.update()
            if schedule.patience:
                loss = _log_loss(labels_of(validation), predict(model, validation_inputs))
                if loss < best_loss:
                    best_loss, best_epoch = loss, epoch
                    best_weights = {key: value.clone() for key, value in model.state_dict().items()}
                elif epoch - best_epoch >= schedule.patience:
                    break
    if best_weights:
        model.load_state_dict(best_weights)


@torch.no_grad()
def predict(model: nn.Module, inputs: Sequence[Encoded]) -> NDArray[np.float64]:
    """A logit for each text, in order."""
    model.to(best_device()).eval()
    logits = np.zeros(len(inputs))
    for batch in batches_by_length(inputs, range(len(inputs)), _PREDICTION_BATCH):
        logits[batch] = model(**collate([inputs[index] for index in batch])).cpu().numpy()
    return logits


def collate(inputs: Sequence[Encoded]) -> dict[str, Tensor]:
    """Each argument padded with zeros, and a `mask` that is true at real tokens."""
    batch = {key: pad_sequence([one[key] for one in inputs], batch_first=True) for key in inputs[0]}
    lengths = torch.tensor([len(one["tokens"]) for one in inputs])
    batch["mask"] = torch.arange(int(lengths.max())) < lengths[:, None]
    return {key: value.to(best_device()) for key, value in batch.items()}


def batches_by_length(
    inputs: Sequence[Encoded], indexes: Sequence[int], size: int
) -> Iterator[list[int]]:
    """Batches of texts of like length, which waste little on padding."""
    ordered = sorted(indexes, key=lambda index: len(inputs[index]["tokens"]))
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def _shuffled_batches(inputs: Sequence[Encoded], size: int, random: Random) -> list[list[int]]:
    order = random.sample(range(len(inputs)), len(inputs))
    pool = size * _BATCHES_SORTED_TOGETHER
    batches = [
        batch
        for start in range(0, len(order), pool)
        for batch in batches_by_length(inputs, order[start : start + pool], size)
    ]
    return random.sample(batches, len(batches))


def _log_loss(labels: NDArray[np.int64], logits: NDArray[np.float64]) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))
