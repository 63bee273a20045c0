"""Drawing an epoch's examples, and varying them."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum

from comity_training.data.table import WRITTEN
from comity_training.encoder.examples import Example

_MOST_WRITTEN = 0.19
"""The share of an epoch's abusive examples that may be written ones. Real text comes first."""
_VARIED = 0.04
"""The share of the sentences that each variation changes."""
_WORD = re.compile(r"[A-Za-z]{4,}")
_QUOTED_WORD = re.compile(r"(?<=\s')[A-Za-z]+(?='(?!\w))")
# Rude in prose, and plausible as the name of a variable, a flag or a package.
_RUDE_NAMES = (
    "dumb", "stupid", "idiot", "moron", "crap", "shit", "fuck", "damn", "ass", "suck", "trash",
    "garbage", "kill", "die", "slave", "jerk", "loser", "wtf", "hell", "dick", "retard", "bastard",
)  # fmt: skip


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
        drawn += [_with_rude_name(one, rng) for one in chosen] if level == Level.PLAIN else chosen
    drawn = [_misspelt(one, rng) if rng.random() < _VARIED else one for one in drawn]
    rng.shuffle(drawn)
    return drawn


def _with_rude_name(example: Example, rng: random.Random) -> Example:
    """Teach that a rude word in backticks can be a name. Text preparation makes them quotes."""
    if len(example.sentences) > 1 or rng.random() > 5 * _VARIED:
        return example
    renamed = _QUOTED_WORD.sub(lambda _: rng.choice(_RUDE_NAMES), example.sentences[0], 1)
    return replace(example, sentences=(renamed,))


def _misspelt(example: Example, rng: random.Random) -> Example:
    """Damage one word of each sentence. Harmless ones get it too, so a typo is no evidence."""

    def damaged(sentence: str) -> str:
        if not (words := list(_WORD.finditer(sentence))):
            return sentence
        word = rng.choice(words)
        at = rng.randrange(word.start() + 1, word.end() - 1)
        letter, following = sentence[at], sentence[at + 1]
        typed = rng.choice([following, following + letter, letter * 2 + following])
        return sentence[:at] + typed + sentence[at + 2 :]

    return replace(example, sentences=tuple(map(damaged, example.sentences)), toxic_spans=None)
