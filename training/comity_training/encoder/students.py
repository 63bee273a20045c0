"""What a served model learns: its own heads, from the teachers' mean answers on many sentences."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from comity.heads import MODEL_HEADS
from comity_training.data.table import LABELLED_CATEGORIES, WRITTEN
from comity_training.encoder.examples import KIND_HEADS, Example
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Schedule
from comity_training.encoder.sampling import Level, draw_epoch
from comity_training.encoder.teachers import Answers

# For each served head, the teachers' heads that it learns from, and how their logits are joined.
SOURCES: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    # Whatever is rude carries a tone.
    "tone_bearing": (np.max, ("tone", "grade_2")),
    # Grade 3 is rare, and the lower grades' many examples steady the ranking.
    "uncivil": (np.mean, ("grade_3", "grade_2", "grade_1")),
    "tone_step": (np.mean, ("grade_3", "grade_2", "grade_1")),
    "uncivil_given_tone": (np.mean, ("civility",)),
    "toxic": (np.mean, ("toxicr",)),
    "discriminatory": (np.mean, ("sgid",)),
    "severe_toxicity": (np.mean, ("grade_5",)),
    **{head: (np.mean, (head,)) for head in ("grade_1", "grade_2", "grade_4", "grade_5", "useful")},
    **{head: (np.mean, (head,)) for head in (*LABELLED_CATEGORIES, *KIND_HEADS)},
}
# Real threads hold next to no threats or hate, so grade 4 is seldom sure, and a veiled threat has
# none of the words that the lower grades go by. Where its logit passes `_GRAVE_FROM`, these heads
# are at least that much above it.
_ABOVE_GRADE_4 = {"uncivil": 2.5, "tone_step": 2.5, "toxic": 2.0}
_GRAVE_FROM = -1.5
_FURTHER_HEADS = {"tone": (), "incivility": KIND_HEADS, "toxicity": ("toxic_span",)}

_HEAD_OF_SET = {
    "toxicr": ("toxic", "toxicr"),
    "sgid": ("discriminatory", "sgid"),
    "sentences": ("uncivil_given_tone", "civility"),
    "kernel_tone": ("tone_bearing", "tone"),
}
"""The sets that a last epoch can name, each with its served head and its scheme."""
_KEEPING_EXAMPLES = 10_000

_OTHER_SITES = ("civil_comments", "goemotions", "edos")
_MOST_FROM_ANOTHER_SITE = 12_000
_KIND_FROM_LOGIT = -2.0
_SURE = 3.5
"""The logit that a label stands for, unless the teachers are surer still."""
_LEVEL_CUTS = (-4, -2, 0)
_PADDED = 0.04
"""The share of the drawn sentences that are joined to a plain one, which must not dilute them."""
_NAME = re.compile(r"(?<=[a-z,] )[a-z]*[A-Z][A-Za-z]{2,}\b")


def heads_of(detector: str) -> list[str]:
    """The columns of a text model's network."""
    return [*MODEL_HEADS[detector], *_FURTHER_HEADS[detector]]


def student_of(teacher: Network, heads: Sequence[str], layers: int | None) -> Network:
    """The teacher's lowest layers. Each head starts as the first that it will learn from."""
    return teacher.reshaped({h: SOURCES[h][1][0] if h in SOURCES else h for h in heads}, layers)


def sentences_to_learn(examples: Sequence[Example]) -> list[Example]:
    """Each training sentence once, labelled or not. The large sets of other sites are sampled."""
    alone = {one.sentences[0]: one for one in examples if len(one.sentences) == 1}
    by_source = defaultdict(list)
    for example in alone.values():
        by_source[example.source].append(example)
    for source in by_source.keys() & _OTHER_SITES:
        random.Random(0).shuffle(by_source[source])
        graded_first = sorted(by_source[source], key=lambda one: "grade_1" not in one.targets)
        by_source[source] = graded_first[:_MOST_FROM_ANOTHER_SITE]
    return [example for own in by_source.values() for example in own]


def corrected(
    answers: Answers, texts: Sequence[str], examples: Iterable[Example], trust: float
) -> Answers:
    """The teachers' answers on `texts`, moved that share of the way to the examples' labels.

    The teachers saw only a sample of the plain sentences, and the rest show up their false flags.
    A written comment was made to fit its label, so any trust in that is whole.
    """
    places = {text: place for place, text in enumerate(texts)}
    labels = {head: np.full(len(texts), np.nan) for head in answers}
    trusts = np.full(len(texts), float(trust))
    for example in examples:
        if own := [places[one] for one in example.sentences if one in places]:
            if trust and example.source == WRITTEN:
                trusts[own] = 1
            for head, label in example.targets.items():
                highest = max(own, key=answers[head].__getitem__)
                labels[head][highest] = np.fmax(labels[head][highest], label)
    moved = {}
    for head, logits in answers.items():
        cases = [labels[head] >= 0.5, labels[head] == 0]
        sure = np.select(cases, [logits.clip(_SURE), logits.clip(None, -_SURE)], logits)
        moved[head] = logits + trusts * (sure - logits)
    return moved


def served_answers(answers: Answers, heads: Sequence[str]) -> Answers:
    """The teachers' answers as logits for served heads. A civil sentence has no kind: NaN."""
    served = {
        head: SOURCES[head][0]([answers[name] for name in SOURCES[head][1]], axis=0)
        for head in heads
        if head in SOURCES
    }
    grave = np.where(answers["grade_4"] > _GRAVE_FROM, answers["grade_4"], -np.inf)
    for head in served.keys() & _ABOVE_GRADE_4:
        served[head] = np.maximum(served[head], grave + _ABOVE_GRADE_4[head])
    for head in served.keys() & KIND_HEADS:
        served[head] = np.where(answers["grade_2"] > _KIND_FROM_LOGIT, served[head], np.nan)
    return served


def with_targets(sentences: Sequence[Example], targets: Answers) -> list[Example]:
    """The examples, with these targets in the place of their labels."""
    rows = np.stack(list(targets.values()), 1).tolist()
    return [
        replace(example, targets=dict(zip(targets, row, strict=True)))
        for example, row in zip(sentences, rows, strict=True)
    ]


def draw_epochs(
    examples: Sequence[Example], alarms: Iterable[float], schedule: Schedule
) -> Iterator[Example]:
    """The higher an example's alarm, which is a logit, the likelier it is drawn."""
    alarm_of = dict(zip((one.sentences for one in examples), alarms, strict=True))

    def level(example: Example) -> Level:
        own = Level(sum(alarm_of[example.sentences] > cut for cut in _LEVEL_CUTS))
        return max(own, Level.POSITIVE) if example.source == WRITTEN else own

    rng = random.Random(schedule.seed)
    plain = [example for example in examples if level(example) <= Level.MILD]
    for epoch in range(schedule.epochs):
        # Other sites hold most of the abuse, so an epoch takes only half of their sentences.
        own = [e for i, e in enumerate(examples, epoch) if i % 2 or e.source not in _OTHER_SITES]
        for example in draw_epoch(own, level, schedule.breadth, rng):
            is_padded = plain and rng.random() < _PADDED
            yield _joined(example, rng.choice(plain), rng) if is_padded else example
            # A name alone on its line has no context, and its odd pieces can pass for abuse.
            is_plain = alarm_of.get(example.sentences, 0) <= _LEVEL_CUTS[0]
            if is_plain and (name := _NAME.search(example.sentences[0])):
                yield Example(example.source, (name[0],), example.targets)


def draw_last_epoch(
    taught: Sequence[Example], labelled: Iterable[Example], times: Mapping[Any, int], seed: int
) -> list[Example]:
    """Every example of some sets, so many `times`, with its own label. Targets are probabilities.

    The written comments and a sample of `taught` keep the other heads as they are.
    """
    chances = {
        one.sentences: {head: float(expit(logit)) for head, logit in one.targets.items()}
        for one in taught
    }
    drawn: list[Example] = []
    for example in labelled:
        head, scheme = _HEAD_OF_SET.get(example.source, ("", ""))
        if scheme in example.targets:
            targets = {**chances.get(example.sentences, {}), head: example.targets[scheme]}
            drawn += [replace(example, targets=targets)] * times.get(example.source, 0)
    rng = random.Random(seed)
    real = [one for one in taught if one.source not in (WRITTEN, *_OTHER_SITES)]
    # What any head may flag is likelier to be drawn.
    flagging = [[chances[one.sentences].get(head, 0) for head in _ABOVE_GRADE_4] for one in real]
    count = min(len(real), _KEEPING_EXAMPLES)
    kept = rng.choices(real, [0.15 + max(own) for own in flagging], k=count)
    kept += [one for one in taught if one.source == WRITTEN]
    drawn += [replace(one, targets=chances[one.sentences]) for one in kept]
    rng.shuffle(drawn)
    return drawn


def _joined(example: Example, plain: Example, rng: random.Random) -> Example:
    first, second = rng.sample([example.sentences[0], plain.sentences[0]], 2)
    text = first.rstrip(".?!") + rng.choice([", ", " ", " - ", " and "]) + second
    targets = {
        head: target if head in KIND_HEADS else max(target, plain.targets[head])
        for head, target in example.targets.items()
    }
    return Example(example.source, (text,), targets)
