"""From a classifier's labels to Comity's heads."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.offline.files.columns import listed

Heads = Mapping[str, Sequence[int]]
"""For each head, the numbers of the labels that mean yes."""


def choose_heads(config: Any, detector: str, labels: Sequence[str], maps: Sequence[str]) -> Heads:
    """`labels` are the detector's own, and each of `maps` is LABEL=DETECTOR."""
    if not labels and config.num_labels > 1:
        raise BadInput(
            f"name the label that means {DETECTORS[detector].positive} with --label; "
            f"the model has {listed(config.id2label.values())}"
        )
    heads = {MAIN_HEAD[detector]: {_number(config, label) for label in labels} or {0}}
    further = [name for name, one in DETECTORS.items() if one.model == detector != name]
    for pair in maps:
        label, _, name = pair.rpartition("=")
        if not further:
            raise BadInput(f"a {detector} model serves no other detector, so it takes no --map")
        if not label or name not in further:
            raise BadInput(f"--map {pair!r} is not LABEL=DETECTOR with one of {', '.join(further)}")
        heads.setdefault(DETECTORS[name].head, set()).add(_number(config, label))
    if _exclusive(config) and any(len(own) == config.num_labels for own in heads.values()):
        raise BadInput("not every label can mean yes: the score would always be 1")
    return {head: sorted(numbers) for head, numbers in heads.items()}


class HeadLogits(nn.Module):
    """A classifier with one logit for each head, whose sigmoid is the pipeline's score.

    The chances of labels that exclude each other add up. Of independent ones, the highest counts.
    """

    def __init__(self, model: Any, heads: Heads) -> None:
        super().__init__()
        self.model, self._heads = model, heads
        self.eval()

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Shaped (texts, heads), for token ids and a mask that is 1 at real tokens."""
        logits = self.model(input_ids=ids, attention_mask=mask).logits
        return torch.stack([self._of(logits, yes) for yes in self._heads.values()], 1)

    def _of(self, logits: Tensor, yes: Sequence[int]) -> Tensor:
        config = self.model.config
        if not _exclusive(config):
            return logits[:, yes].amax(1)
        no = [number for number in range(config.num_labels) if number not in yes]
        return logits[:, yes].logsumexp(1) - logits[:, no].logsumexp(1)


def _exclusive(config: Any) -> bool:
    """Whether the transformers pipeline would apply a softmax."""
    return bool(config.num_labels > 1 and config.problem_type != "multi_label_classification")


def _number(config: Any, label: str) -> int:
    """A label is given by its name, in any case, or by its number."""
    names: dict[int, str] = {number: str(name) for number, name in config.id2label.items()}
    for matches in (
        [number for number, name in names.items() if name == label],
        [number for number, name in names.items() if name.casefold() == label.casefold()],
        [number for number in names if str(number) == label],
    ):
        if len(matches) == 1:
            return matches[0]
    raise BadInput(f"the model has no label {label!r}, only {listed(names.values())}")
