"""What a method is given for one fold.

A method is a module with two functions. `choose` searches for settings within the training rows.
`margins` trains, and gives each test row a number that is above 0 for the positive class.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity_training.checkpoints import Checkpoints
from comity_training.classical.families import balance
from comity_training.research.papers.corpus import Sample, split
from comity_training.research.papers.eda import augment
from comity_training.research.papers.recipe import Condition

Settings = dict[str, Any]


class Choice(NamedTuple):
    """The settings that a search found, and their nMCC on validation rows; 0 without a search."""

    settings: Settings
    nmcc: float = 0.0


@dataclass(frozen=True)
class Task:
    """One fold of one condition. It holds no test row, so no method can learn from one."""

    condition: Condition
    train: Sequence[Sample]
    number: int
    journal: Checkpoints
    """Shared by the condition's folds."""
    keep_in: Path | None = None
    """Where BERT saves the model that it tests."""

    @property
    def seed(self) -> int:
        """Different for each fold."""
        return (self.condition.experiment.seed * 1009 + self.number) % 2**31

    def inner(self, folds: int) -> list[tuple["Task", list[Sample]]]:
        """Smaller tasks within the training rows, each with its validation rows."""
        grouped = self.condition.protocol == "leak_free"
        parts = split(self.train, folds, self.seed, grouped=grouped)
        return [(replace(self, train=train), held_out) for train, held_out in parts]

    def drawn(self, settings: Settings) -> list[Sample]:
        """The training rows augmented and then balanced, for the methods that read texts."""
        samples = augment(self.train, settings["eda"], self.seed)
        indexes = np.arange(len(samples))[:, None]
        kept, _ = balance(indexes, labels_of(samples), self.condition.balancing, self.seed)
        return [samples[index] for index in kept[:, 0]]


def labels_of(samples: Sequence[Sample]) -> NDArray[np.int64]:
    """The samples' labels, in order."""
    return np.array([sample.label for sample in samples], dtype=np.int64)
