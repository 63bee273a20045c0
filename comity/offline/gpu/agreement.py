"""Whether a model gives the same scores on the GPU as on the CPU."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from comity.api.detectors import DETECTORS
from comity.inference.model import TextModel

# The CPU multiplies in 8 bits and the GPU in 16, so they never quite agree.
MAX_MEAN_DIFFERENCE = 0.02
MAX_CHANGED_SHARE = 0.01
_CLEAR_DIFFERENCE = 0.1


class Agreement(NamedTuple):
    """For one head. A label counts as changed only if its score moved by over 0.1."""

    head: str
    mean_difference: float
    largest_difference: float
    changed_share: float

    @property
    def holds(self) -> bool:
        """False too where a score is not a number."""
        return (
            self.mean_difference <= MAX_MEAN_DIFFERENCE and self.changed_share <= MAX_CHANGED_SHARE
        )


def compare(on_cpu: TextModel, on_gpu: TextModel, texts: Sequence[str]) -> list[Agreement]:
    """One result for each head that a detector answers from."""
    served = {one.head for one in DETECTORS.values() if one.model == on_cpu.info["name"]}
    readings = on_cpu.read(texts), on_gpu.read(texts)
    results = []
    for head, threshold in on_cpu.info["thresholds"].items():
        if head not in served:
            continue
        expected, found = (np.array([one["scores"][head] for one in own]) for own in readings)
        differences = np.abs(expected - found)
        changed = (expected >= threshold) != (found >= threshold)
        changed &= differences > _CLEAR_DIFFERENCE
        results.append(Agreement(head, differences.mean(), differences.max(), changed.mean()))
    return results
