"""Drawing an epoch's examples, and varying them."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from comity.heads import HEADS, Pooling
from comity_training.encoder.examples import Example, Sentence, Target
from comity_training.encoder.recipe import Recipe

_NEUTRAL_SETS = ("usefulness", "kernel_tone", "ehsani")
_ABUSE_HEADS = ("tone_bearing", "uncivil", "toxic", "discriminatory")
_SHORT_TEXT = 300


def draw_epoch(examples: Sequence[Example], recipe: Recipe, epoch: int) -> list[Example]:
    """The shuffled examples of one epoch; the same for the same recipe and epoch."""
    rng = random.Random(f"{recipe.seed}:{epoch}")
    neutral = [example for example in examples if _is_neutral(example)]
    drawn = []
    for example in examples:
        share = recipe.sets.get(example.source)
        rate = 0.0 if share is None else share.positive if example.label else share.negative
        for _ in range(int(rate) + (rng.random() < rate % 1)):
            varied = example
            if rng.random() < recipe.misspelling_share:
                varied = misspell(varied, rng)
            if neutral and _length(example) < _SHORT_TEXT and rng.random() < recipe.context_share:
                varied = surround(varied, rng.choice(neutral), rng)
            drawn.append(varied)
    rng.shuffle(drawn)
    return drawn


def surround(example: Example, neutral: Example, rng: random.Random) -> Example:
    """Put a text among calm sentences: they must neither dilute it nor take its blame."""
    calm = tuple(Target(head, 0.02, 0.3) for head in _ABUSE_HEADS)
    filler = [Sentence(sentence.text, calm) for sentence in neutral.sentences]
    cut = rng.choice([0, len(filler), len(filler), rng.randint(0, len(filler))])
    targets = tuple(
        target
        for target in example.targets
        if HEADS[target.head] is Pooling.WORST_SENTENCE and target.head in _ABUSE_HEADS
    )
    sentences = (*filler[:cut], *example.sentences, *filler[cut:])
    return replace(example, sentences=sentences, targets=targets)


def misspell(example: Example, rng: random.Random) -> Example:
    """Damage one word of each sentence, a toxic word if one is marked.

    Harmless texts get the same damage, so that a misspelling is no evidence in itself.
    """
    return replace(example, sentences=tuple(_misspell(s, rng) for s in example.sentences))


def _misspell(sentence: Sentence, rng: random.Random) -> Sentence:
    words = list(re.finditer(r"[A-Za-z]{4,}", sentence.text))
    spans = sentence.toxic_spans or ()
    toxic = [word for word in words if any(start <= word.start() < end for start, end in spans)]
    if not words:
        return sentence
    word = rng.choice(toxic or words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    letter, following = sentence.text[at], sentence.text[at + 1]
    damaged = rng.choice([following, following + letter, letter * 2 + following, "*" + following])
    text = sentence.text[:at] + damaged + sentence.text[at + 2 :]
    if sentence.toxic_spans is None:
        return replace(sentence, text=text)
    growth = len(damaged) - 2
    moved = tuple(
        (start + growth * (start > at), end + growth * (end > at)) for start, end in spans
    )
    return replace(sentence, text=text, toxic_spans=moved)


def _length(example: Example) -> int:
    return sum(len(sentence.text) for sentence in example.sentences)


def _is_neutral(example: Example) -> bool:
    judged = [target for target in example.targets if target.head in _ABUSE_HEADS]
    return (
        example.source in _NEUTRAL_SETS
        and _length(example) < _SHORT_TEXT
        and all(target.value < 0.15 for target in judged)
    )
