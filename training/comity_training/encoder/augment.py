"""Drawing an epoch's examples, and varying them."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from comity.heads import CATEGORIES, HEADS, Pooling
from comity_training.encoder.examples import Example, Sentence, Target
from comity_training.encoder.recipe import Run

_NEUTRAL_SETS = ("usefulness", "kernel_tone", "ehsani", "calm_threads", "pushback")
_ABUSE_HEADS = ("tone_bearing", "uncivil", "toxic", "discriminatory", *CATEGORIES)
_SHORT_TEXT = 300
_QUOTED_WORD = re.compile(r"(?<=\s')[A-Za-z]+(?='(?!\w))")
# Rude in prose, and plausible as the name of a variable, a flag or a package.
_RUDE_NAMES = (
    "dumb", "stupid", "idiot", "moron", "crap", "shit", "fuck", "damn", "ass", "suck", "trash",
    "garbage", "kill", "die", "slave", "jerk", "loser", "wtf", "hell", "dick", "retard", "bastard",
)  # fmt: skip


def draw_epoch(examples: Sequence[Example], recipe: Run, epoch: int) -> list[Example]:
    """The shuffled examples of one epoch; the same for the same recipe and epoch."""
    rng = random.Random(f"{recipe.seed}:{epoch}")
    neutral = [example for example in examples if _is_neutral(example)]
    drawn = []
    for example in examples:
        if (share := recipe.sets.get(example.source)) is None or not example.teaches():
            continue
        rate = share.positive if example.label or example.notable else share.negative
        for _ in range(int(rate) + (rng.random() < rate % 1)):
            varied = example
            if rng.random() < recipe.misspelling_share:
                varied = misspell(varied, rng)
            if rng.random() < recipe.quoting_share:
                varied = quote(varied, rng)
            if neutral and _length(example) < _SHORT_TEXT and rng.random() < recipe.context_share:
                varied = surround(varied, rng.choice(neutral), rng)
            drawn.append(varied)
    rng.shuffle(drawn)
    return drawn


def quote(example: Example, rng: random.Random) -> Example:
    """Teach that only its sentence tells whether a word in backticks is abuse or a name.

    Text preparation turns such backticks into single quotes. Harmless code gets a rude name, and
    now and then toxic words get the quotes.
    """
    return replace(example, sentences=tuple(_quote(s, rng) for s in example.sentences))


def _quote(sentence: Sentence, rng: random.Random) -> Sentence:
    text, spans = sentence.text, sentence.toxic_spans
    if not spans:
        plain = sentence.grade is not None and sentence.grade.level == 0
        renamed = _QUOTED_WORD.sub(lambda _: rng.choice(_RUDE_NAMES), text, 1) if plain else text
        return replace(sentence, text=renamed)
    start, end = spans[0]
    if len(spans) > 1 or start == 0 or rng.random() > 0.15:
        return sentence
    quoted = f"{text[:start]}'{text[start:end]}'{text[end:]}"
    return replace(sentence, text=quoted, toxic_spans=((start + 1, end + 1),))


def surround(example: Example, neutral: Example, rng: random.Random) -> Example:
    """Put a text among calm sentences: they must neither dilute it nor take its blame."""
    calm = tuple(
        Target(head, 0.02 if head == "tone_bearing" else 0.002, 0.3) for head in _ABUSE_HEADS
    )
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
        and bool(judged)
        and _length(example) < _SHORT_TEXT
        and all(target.value < 0.15 for target in judged)
    )
