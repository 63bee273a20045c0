"""The training loop: seeded, resumable, on a GPU when there is one."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from comity.errors import BadInput
from comity_training.data.table import LABELLED_CATEGORIES
from comity_training.encoder.batches import Batch, collate
from comity_training.encoder.examples import KIND_HEADS, Example
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Schedule

Loss = Callable[[Tensor, Tensor], Tensor]
"""From logits and targets of one shape, the loss of each."""

_CHECKPOINT_SECONDS = 180
_WARM_UP_SHARE = 0.06
_PREDICTED_AT_ONCE = 64
# A head that is not named has the weight 1.
_WEIGHTS = {
    **dict.fromkeys(KIND_HEADS, 0.1),
    **dict.fromkeys((*LABELLED_CATEGORIES, "severe_toxicity", "useful", "grade_5"), 0.3),
    **dict.fromkeys(("grade_1", "grade_4"), 0.5),
    "uncivil": 2.0,
}


def label_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """For targets that are probabilities."""
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def logit_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """For targets that are logits. An error counts most where either side is not sure of a no.

    An infinite target is a label.
    """
    weights = 0.25 + torch.maximum(logits.detach(), targets).add(3).sigmoid()
    errors = weights * functional.huber_loss(logits, targets.nan_to_num(), reduction="none")
    return torch.where(targets.isinf(), label_loss(logits, targets.sigmoid()), errors)


def best_device() -> torch.device:
    """The GPU if PyTorch can use one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it: three times the speed of float32 on such a CPU."""
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device))


def place_in(work: Path, name: str, *ingredients: object) -> Path:
    """A path named after all that goes into it, so that a changed run never resumes an old one."""
    digest = hashlib.sha256(repr(ingredients).encode(errors="replace")).hexdigest()[:12]
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot keep checkpoints in {work}: {error.strerror}") from error
    return work / f"{name}-{digest}.pt"


def fit(
    network: Network, drawn: Sequence[Example], loss: Loss, schedule: Schedule, checkpoint: Path
) -> None:
    """Train in place on the examples of all epochs, carrying on from `checkpoint` if it exists."""
    device = best_device()
    network.to(device).train()
    network.encoder.embeddings.requires_grad_(False)
    network.encoder.embeddings.word_embeddings.requires_grad_(schedule.embedding_rate > 0)
    network.encoder.encoder.layer[: schedule.frozen_layers].requires_grad_(False)
    optimizer = _optimizer(network, schedule)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    size = schedule.batch_size
    done, steps = 0, math.ceil(len(drawn) / size)
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        if (done := state["steps"]) >= steps:
            network.eval()
            return
        optimizer.load_state_dict(state["optimizer"])

    saved_at, recent = time.monotonic(), math.nan
    progress = tqdm(range(done, steps), schedule.name, total=steps, initial=done, mininterval=5)
    for step in progress:
        rising = (step + 1) / (steps * _WARM_UP_SHARE + 1)
        falling = (steps - step) / (steps * (1 - _WARM_UP_SHARE))
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * min(rising, falling, 1)
        total = _batch_loss(network, drawn[step * size : (step + 1) * size], loss, device)
        total.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        recent = total.item() if math.isnan(recent) else 0.98 * recent + 0.02 * total.item()
        progress.set_postfix(loss=f"{recent:.3f}", refresh=False)
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            save_atomically({**state, "steps": step + 1}, checkpoint)
            saved_at = time.monotonic()
    save_atomically({"network": network.state_dict(), "steps": steps}, checkpoint)
    network.eval()


@torch.inference_mode()
def predict(network: Network, sentences: Sequence[str]) -> NDArray[np.float32]:
    """The logits of each sentence, shaped (sentences, heads)."""
    device = best_device()
    network = deepcopy(network).to(device).eval()
    if _has_bfloat16(device):
        network.encoder.to(torch.bfloat16)
    found = [torch.empty(0, len(network.heads))]
    starts = range(0, len(sentences), _PREDICTED_AT_ONCE)
    for start in tqdm(starts, "reading", mininterval=5, leave=False):
        examples = [Example("", (one,), {}) for one in sentences[start:][:_PREDICTED_AT_ONCE]]
        batch = collate(examples, network.cutter, device)
        found.append(_highest(network(batch)[1], batch).cpu())
    return torch.cat(found).numpy()


def save_atomically(state: dict[str, Any], path: Path) -> None:
    """Never leave a half-written file under the final name."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    os.replace(partial, path)


def _batch_loss(
    network: Network, examples: Sequence[Example], loss: Loss, device: torch.device
) -> Tensor:
    """A head learns only from the examples that have a target for it."""
    batch = collate(examples, network.cutter, device)
    with mixed_precision(device):
        tokens, windows = network(batch)
    rows = [[one.targets.get(head, math.nan) for head in network.heads] for one in examples]
    targets = torch.tensor(rows, device=device)
    weights = torch.tensor([_WEIGHTS.get(head, 1.0) for head in network.heads], device=device)
    losses = loss(_highest(windows, batch), targets.masked_fill(targets.isnan(), 0)) * weights
    total = losses[~targets.isnan()].sum() / len(examples)
    toxic = batch.toxic.flatten()
    if "toxic_span" in network.heads and (marked := ~toxic.isnan()).any():
        logits = tokens[marked, network.heads.index("toxic_span")]
        total = total + label_loss(logits, toxic[marked]).mean()
    return total


def _highest(windows: Tensor, batch: Batch) -> Tensor:
    """For each example and head, the logit of its highest window."""
    lowest = windows.new_full((int(batch.owners[-1]) + 1, windows.shape[1]), -math.inf)
    return lowest.scatter_reduce(0, batch.owners[:, None].expand_as(windows), windows, "amax")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return torch.cpu._is_avx512_bf16_supported()


def _optimizer(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    trained = [p for p in network.encoder.encoder.parameters() if p.requires_grad]
    words = network.encoder.embeddings.word_embeddings.weight
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in trained if p.ndim == 1], "weight_decay": 0.0},
        {"params": list(network.scorer.parameters()), "lr": max(schedule.learning_rate, 5e-4)},
        {"params": [words], "lr": schedule.embedding_rate, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=schedule.learning_rate, betas=(0.9, 0.99), fused=True)
