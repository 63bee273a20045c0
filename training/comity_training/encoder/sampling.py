"""Drawing an epoch's examples for a teacher."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum

from comity_training.data.table import WRITTEN
from comity_training.encoder.examples import Example
from comity_training.encoder.variations import misspelt, with_rude_name

_MOST_WRITTEN = 0.19
"""The share of an epoch's abusive examples that may be written ones. Real text comes first."""


class Level(IntEnum):
    """How much there is to find in an example."""

    PLAIN = 0
    MILD = 1
    POSITIVE = 2
    ABUSIVE = 3


def draw_epoch(
    examples: Sequence[Example],
    level_of: Callable[[Example], Level],
    breadth: float,
    rng: random.Random,
) -> list[Example]:
    """Every positive example, and a fresh sample of the others, shuffled.

    Of n plain or n mild examples of one source, `breadth` times the root of n are drawn, so that a
    large source counts for more than a small one without drowning it.
    """
    groups = defaultdict(list)
    for example in examples:
        groups[example.source, level_of(example)].append(example)
    written = groups.pop((WRITTEN, Level.ABUSIVE), [])
    real = sum(len(group) for (_, level), group in groups.items() if level == Level.ABUSIVE)
    most = int(real * _MOST_WRITTEN / (1 - _MOST_WRITTEN)) if real else len(written)
    drawn = rng.sample(written, min(len(written), most))
    for (_, level), group in groups.items():
        count = len(group) if level >= Level.POSITIVE else round(breadth * math.sqrt(len(group)))
        chosen = rng.sample(group, min(len(group), count))
        drawn += [with_rude_name(one, rng) for one in chosen] if level == Level.PLAIN else chosen
    drawn = [misspelt(one, rng) for one in drawn]
    rng.shuffle(drawn)
    return drawn
