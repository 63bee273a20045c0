"""The training loop: seeded, resumable, on a GPU when there is one."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from comity_training.encoder.augment import draw_epoch
from comity_training.encoder.batches import collate
from comity_training.encoder.examples import Example
from comity_training.encoder.loss import batch_loss, sentence_logits
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Run

_CHECKPOINT_SECONDS = 120
_EARLY_EXIT_WEIGHT = 0.3
_MAX_WINDOWS = 3
_WARM_UP_SHARE = 0.06


def best_device() -> torch.device:
    """The GPU if PyTorch can use one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it: three times the speed of float32 on such a CPU."""
    if device.type == "cuda":
        supported = torch.cuda.is_bf16_supported()
    else:
        supported = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=supported)


def fit(network: Network, examples: Sequence[Example], recipe: Run, checkpoint: Path) -> None:
    """Train in place, carrying on from `checkpoint` if it exists."""
    device = best_device()
    network.to(device).train()
    network.encoder.embeddings.requires_grad_(False)
    network.encoder.embeddings.word_embeddings.requires_grad_(recipe.embedding_rate > 0)
    network.encoder.encoder.layer[: recipe.frozen_layers].requires_grad_(False)
    batches = []
    for epoch in range(recipe.epochs):
        drawn = draw_epoch(examples, recipe, epoch)
        batches += [
            drawn[i : i + recipe.batch_size] for i in range(0, len(drawn), recipe.batch_size)
        ]
    optimizer = _optimizer(network, recipe)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        done = state["steps"]
        if done < len(batches):
            optimizer.load_state_dict(state["optimizer"])

    saved_at = time.monotonic()
    steps = len(batches)
    progress = tqdm(range(done, steps), recipe.name, total=steps, initial=done, mininterval=2)
    for step in progress:
        # Seeding each step makes a resumed run equal to an unbroken one.
        torch.manual_seed(recipe.seed * 1_000_003 + step)
        scale = min(
            (step + 1) / (steps * _WARM_UP_SHARE + 1),
            (steps - step) / (steps * (1 - _WARM_UP_SHARE)),
            1,
        )
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * scale
        batch = collate(batches[step], network.cutter, device, _MAX_WINDOWS)
        with mixed_precision(device):
            logits = network(batch.ids, batch.positions, batch.windows)
        *early, loss = (batch_loss(stage, batch, network.columns, recipe.heads) for stage in logits)
        loss = loss + _EARLY_EXIT_WEIGHT * sum(early)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            save_atomically({**state, "steps": step + 1}, checkpoint)
            saved_at = time.monotonic()
    save_atomically({"network": network.state_dict(), "steps": steps}, checkpoint)
    network.eval()


@torch.no_grad()
def predict(network: Network, examples: Sequence[Example]) -> list[NDArray[np.float32]]:
    """Each example's logits in full precision, shaped (stages, sentences, columns)."""
    device = best_device()
    network.to(device).eval()
    found = []
    for start in tqdm(range(0, len(examples), 32), "predict", mininterval=2, leave=False):
        batch = collate(examples[start : start + 32], network.cutter, device)
        logits = network(batch.ids, batch.positions, batch.windows)
        sentences = torch.stack([sentence_logits(stage, batch)[0] for stage in logits])
        sizes = [len(example.sentences) for example in batch.examples]
        found += [part.numpy() for part in sentences.cpu().split(sizes, 1)]
    return found


def save_atomically(state: dict[str, Any], path: Path) -> None:
    """Never leave a half-written file under the final name."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    os.replace(partial, path)


def _optimizer(network: Network, recipe: Run) -> torch.optim.Optimizer:
    trained = [p for p in network.encoder.encoder.parameters() if p.requires_grad]
    words = network.encoder.embeddings.word_embeddings.weight
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in trained if p.ndim == 1], "weight_decay": 0.0},
        {"params": list(network.scorers.parameters()), "lr": max(recipe.learning_rate, 5e-4)},
        {"params": [words], "lr": recipe.embedding_rate, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=recipe.learning_rate, betas=(0.9, 0.99), fused=True)
