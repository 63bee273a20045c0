"""Easy Data Augmentation (Wei and Zou, 2019), as in section 3.4.1 of the incivility paper."""

import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.model_selection import ParameterGrid

from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.recipe import EdaGrid
from comity_training.research.papers.wordnet import installed_wordnet

Operation = Callable[[list[str], float, Random], list[str]]


def replace_synonyms(words: list[str], share: float, random: Random) -> list[str]:
    """Put synonyms in the place of some words that are not stop words."""
    places = [place for place, word in enumerate(words) if _synonyms(word)]
    changed = list(words)
    for place in random.sample(places, min(_count(words, share), len(places))):
        changed[place] = random.choice(_synonyms(words[place]))
    return changed


def insert_synonyms(words: list[str], share: float, random: Random) -> list[str]:
    """Add synonyms of some words, anywhere."""
    choices = [synonyms for word in words if (synonyms := _synonyms(word))]
    changed = list(words)
    for _ in range(_count(words, share) if choices else 0):
        changed.insert(random.randint(0, len(changed)), random.choice(random.choice(choices)))
    return changed


def swap_words(words: list[str], share: float, random: Random) -> list[str]:
    """Exchange some pairs of words."""
    changed = list(words)
    for _ in range(_count(words, share) if len(words) > 1 else 0):
        first, second = random.sample(range(len(words)), 2)
        changed[first], changed[second] = changed[second], changed[first]
    return changed


def delete_words(words: list[str], share: float, random: Random) -> list[str]:
    """Drop each word with probability `share`, but never all of them."""
    kept = [word for word in words if random.random() >= share]
    return kept or random.sample(words, min(1, len(words)))


_OPERATIONS: tuple[tuple[str, Operation], ...] = (
    ("synonym", replace_synonyms),
    ("insertion", insert_synonyms),
    ("swap", swap_words),
    ("deletion", delete_words),
)


def eda_settings(grid: EdaGrid | None) -> list[dict[str, Any] | None]:
    """Each point of the grid, or just "no augmentation"."""
    return list(ParameterGrid(grid.model_dump())) if grid else [None]


def augment(
    samples: Sequence[Sample], setting: Mapping[str, Any] | None, seed: int
) -> list[Sample]:
    """The samples, then their copies; the operations take turns. Give it training rows only."""
    copies: list[Sample] = []
    random = Random(seed)
    if setting:
        for sample in samples:
            for _ in range(setting["copies"]):
                name, operation = _OPERATIONS[len(copies) % len(_OPERATIONS)]
                words = operation(sample.text.split(), setting[name], random)
                copies.append(replace(sample, text=" ".join(words)))
    return [*samples, *copies]


def _count(words: list[str], share: float) -> int:
    return max(1, int(share * len(words))) if share else 0


def _synonyms(word: str) -> list[str]:
    word = word.strip(string.punctuation).lower()
    return [] if word in ENGLISH_STOP_WORDS else installed_wordnet().synonyms(word)
