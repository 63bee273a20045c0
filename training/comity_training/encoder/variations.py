"""Variations of real sentences, so that a network does not learn them by heart."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from comity_training.encoder.examples import Example

_VARIED = 0.04
"""The share of the sentences that each variation changes."""
_WORD = re.compile(r"[A-Za-z]{4,}")
_QUOTED_WORD = re.compile(r"(?<=\s')[A-Za-z]+(?='(?!\w))")
# Rude in prose, and plausible as the name of a variable, a flag or a package.
_RUDE_NAMES = (
    "dumb", "stupid", "idiot", "moron", "crap", "shit", "fuck", "damn", "ass", "suck", "trash",
    "garbage", "kill", "die", "slave", "jerk", "loser", "wtf", "hell", "dick", "retard", "bastard",
)  # fmt: skip


def variations(
    suspect: Sequence[str], plain: Sequence[str], count: int, rng: random.Random
) -> list[str]:
    """Up to `count` distinct variations of the `suspect` sentences, with words of `plain` ones.

    The teachers' answers on parts of a sentence, and on it with some words changed, show a student
    which words made it rude.
    """
    made = []
    for _ in range(count if suspect and plain else 0):
        words, other = rng.choice(suspect).split(), rng.choice(rng.choice([plain, suspect])).split()
        start, cut = rng.randrange(len(words)), rng.randrange(len(other))
        changed = [
            rng.choice(rng.choice(plain).split()) if rng.random() < 0.2 else word for word in words
        ]
        part = words[start : start + rng.randint(2, 12)]
        spliced = words[: start + 1] + other[cut:], other[:cut] + words[start:]
        made.append(" ".join(rng.choice([changed, changed, part, *spliced])[:40]))
    known = {*suspect, *plain}
    return [sentence for sentence in dict.fromkeys(made) if sentence not in known]


def with_rude_name(example: Example, rng: random.Random) -> Example:
    """Teach that a rude word in backticks can be a name. Text preparation makes them quotes."""
    if len(example.sentences) > 1 or rng.random() > 5 * _VARIED:
        return example
    renamed = _QUOTED_WORD.sub(lambda _: rng.choice(_RUDE_NAMES), example.sentences[0], 1)
    return replace(example, sentences=(renamed,))


def misspelt(example: Example, rng: random.Random) -> Example:
    """Now and then, damage a word. Harmless sentences get it too, so a typo is no evidence."""
    if rng.random() >= _VARIED:
        return example

    def damaged(sentence: str) -> str:
        if not (words := list(_WORD.finditer(sentence))):
            return sentence
        word = rng.choice(words)
        at = rng.randrange(word.start() + 1, word.end() - 1)
        letter, following = sentence[at], sentence[at + 1]
        typed = rng.choice([following, following + letter, letter * 2 + following])
        return sentence[:at] + typed + sentence[at + 2 :]

    return replace(example, sentences=tuple(map(damaged, example.sentences)), toxic_spans=None)
