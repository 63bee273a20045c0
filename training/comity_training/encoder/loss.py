"""Pooling token logits as serving does, and the loss over all heads."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from comity.heads import HEADS, KINDS, Pooling
from comity_training.encoder.batches import UNLABELLED, Batch
from comity_training.encoder.examples import Target

UNREAD = -30.0
"""The logit of a sentence that has no token in the batch."""


def sentence_logits(token_logits: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The mean logits of each sentence, and its number of tokens."""
    slots = len(batch.owners) + 1
    sums = token_logits.new_zeros(slots, token_logits.shape[1])
    sums = sums.index_add(0, batch.token_sentence, token_logits)[:-1]
    counts = torch.bincount(batch.token_sentence, minlength=slots)[:-1]
    means = sums / counts.clamp(min=1)[:, None]
    return means.masked_fill((counts == 0)[:, None], UNREAD), counts


def batch_loss(
    token_logits: Tensor, batch: Batch, columns: Mapping[str, slice], weights: Mapping[str, float]
) -> Tensor:
    """The weighted sum of every head's loss, for each example."""
    sentences, counts = sentence_logits(token_logits, batch)
    examples = torch.arange(len(batch.examples), device=counts.device)
    member = (batch.owners[None, :] == examples[:, None]) & (counts > 0)
    # A long text's sentences together weigh more than a short one's, but not in proportion.
    sentence_weight = (counts > 0) / member.sum(1).clamp(min=1).sqrt()[batch.owners]
    text_targets = [example.targets for example in batch.examples]
    sentence_targets = [s.targets for example in batch.examples for s in example.sentences]

    def attention(head: str) -> Tensor:
        """A smooth maximum, so that more than the worst sentence gets a gradient."""
        logits = sentences[:, columns[head].start].detach()
        return (2 * logits).masked_fill(~member, -1e9).softmax(1)

    total = token_logits.sum() * 0
    for head, column in columns.items():
        logits = sentences[:, column.start]
        match HEADS[head]:
            case Pooling.WORST_SENTENCE:
                loss = _target_loss(attention(head) @ logits, text_targets, head).sum()
                loss = loss + _target_loss(logits, sentence_targets, head) @ sentence_weight
            case Pooling.WHOLE_TEXT:
                shares = functional.normalize((member * counts).float(), p=1)
                loss = _target_loss(shares @ logits, text_targets, head).sum()
            case Pooling.TOKEN:
                loss = _span_loss(token_logits[:, column.start], batch)
            case Pooling.KIND:
                kinds = [KINDS.index(e.kind) if e.kind else -100 for e in batch.examples]
                pooled = attention("uncivil") @ sentences[:, column]
                loss = functional.cross_entropy(pooled, examples.new_tensor(kinds), reduction="sum")
        total = total + weights[head] * loss
    return total / len(batch.examples)


def _target_loss(logits: Tensor, targets: Sequence[Sequence[Target]], head: str) -> Tensor:
    """Cross-entropy is linear in its target, so several targets merge into their weighted mean."""
    own = [[target for target in row if target.head == head] for row in targets]
    weight = logits.new_tensor([sum(target.weight for target in row) for row in own])
    value = logits.new_tensor([sum(target.weight * target.value for target in row) for row in own])
    return functional.binary_cross_entropy_with_logits(
        logits, value / weight.clamp(min=1e-6), weight, reduction="none"
    )


def _span_loss(logits: Tensor, batch: Batch) -> Tensor:
    labelled = batch.token_toxic != UNLABELLED
    return functional.binary_cross_entropy_with_logits(
        logits[labelled], batch.token_toxic[labelled], reduction="sum"
    )
