"""What a served model learns: its own heads, from the teachers' mean answers on many sentences."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from comity.heads import MODEL_HEADS
from comity_training.data.table import WRITTEN
from comity_training.encoder.examples import KIND_HEADS, TEACHER_HEADS, Example
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Schedule
from comity_training.encoder.teachers import ALARMS, Answers
from comity_training.encoder.variations import misspelt, variations, with_rude_name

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
    **{head: (np.mean, (head,)) for head in TEACHER_HEADS},
}
# A veiled threat has none of the words that the lower grades go by, and real threads hold so few
# threats and so little hate that the teachers are seldom sure of one. So these served heads are
# at least this far above the teachers' logits for them.
_ALL_ABUSE = ("uncivil", "tone_step", "toxic")
_LEAST_ABOVE = {"threat": 2.0, "grade_4": 1.5}
_FURTHER_HEADS = {"tone": (), "incivility": KIND_HEADS, "toxicity": ("toxic_span",)}

_HEAD_OF_SET = {
    "toxicr": "toxic",
    "sgid": "discriminatory",
    "sentences": "uncivil_given_tone",
    "kernel_tone": "tone_bearing",
}
"""The papers' sets that a last epoch can name."""
_KEEPING_EXAMPLES = 16_000

_OTHER_SITES = {"civil_comments": 12_000, "edos": 12_000, "goemotions": None}
"""With the most sentences that are taken from each."""
_CHANCE_OF_OTHER_SITES = 0.4
_SUSPECT_FROM, _PLAIN_BELOW = -2.0, -4.0
_VARIATIONS_OF_EACH = 4.2
_SURE = 3.5
"""The logit that a label stands for, unless the teachers are surer still."""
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
        by_source[source] = graded_first[: _OTHER_SITES[source]]
    return [example for own in by_source.values() for example in own]


def varied(sentences: Sequence[Example], answers: Answers) -> list[Example]:
    """Variations of those of the developers' sentences that the teachers find suspect."""
    alarms = np.max([answers[head] for head in ALARMS], axis=0)
    texts: dict[bool, list[str]] = {True: [], False: []}
    for example, is_suspect in zip(sentences, (alarms > _SUSPECT_FROM).tolist(), strict=True):
        texts[is_suspect] += example.sentences * (example.source not in _OTHER_SITES)
    count = round(_VARIATIONS_OF_EACH * len(texts[True]))
    made = variations(texts[True], texts[False], count, random.Random(0))
    return [Example("variations", (text,), {}) for text in made]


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
            if example.source == WRITTEN:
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
    least = np.max([answers[head] + margin for head, margin in _LEAST_ABOVE.items()], axis=0)
    for head in served.keys() & _ALL_ABUSE:
        served[head] = np.maximum(served[head], least)
    for head in served.keys() & KIND_HEADS:
        served[head] = np.where(answers["grade_2"] > _SUSPECT_FROM, served[head], np.nan)
    return served


def with_targets(sentences: Sequence[Example], targets: Answers) -> list[Example]:
    """The examples, with these targets in the place of their labels."""
    rows = np.stack(list(targets.values()), 1).tolist()
    return [
        replace(example, targets=dict(zip(targets, row, strict=True)))
        for example, row in zip(sentences, rows, strict=True)
    ]


def draw_epochs(
    examples: Sequence[Example], alarms: Sequence[float], schedule: Schedule
) -> Iterator[Example]:
    """The higher an example's alarm, which is a logit, the likelier an epoch is to draw it."""
    rng = random.Random(schedule.seed)
    plain = [one for one, alarm in zip(examples, alarms, strict=True) if alarm < _SUSPECT_FROM]
    sizes = Counter(one.source for one in plain)
    least = [schedule.breadth / math.sqrt(sizes[one.source] or 1) for one in examples]
    chances = np.maximum(expit(np.subtract(alarms, _SUSPECT_FROM)), np.minimum(least, 1))
    # Other sites hold most of the abuse, but little of what a developer writes.
    chances[[one.source in _OTHER_SITES for one in examples]] *= _CHANCE_OF_OTHER_SITES
    chances[[one.source == WRITTEN for one in examples]] = 1
    for _ in range(schedule.epochs):
        for index in rng.sample(range(len(examples)), len(examples)):
            if rng.random() >= chances[index]:
                continue
            example, is_plain = misspelt(examples[index], rng), alarms[index] < _PLAIN_BELOW
            example = with_rude_name(example, rng) if is_plain else example
            is_padded = plain and rng.random() < _PADDED
            yield _joined(example, rng.choice(plain), rng) if is_padded else example
            # A name alone on its line has no context, and its odd pieces can pass for abuse.
            if is_plain and (name := _NAME.search(example.sentences[0])):
                yield Example(example.source, (name[0],), example.targets)


def draw_last_epoch(
    drawn: Sequence[Example], labelled: Iterable[Example], times: Mapping[Any, int], seed: int
) -> list[Example]:
    """Every example of some papers' sets, so many `times`. Their labels are infinite logits.

    The written comments, and a sample of what was `drawn` before, keep the other heads as they are.
    """
    rng = random.Random(seed)
    last = rng.sample(drawn, min(len(drawn), _KEEPING_EXAMPLES))
    last += {one.sentences: one for one in drawn if one.source == WRITTEN}.values()
    for example in (one for one in labelled if one.source in _HEAD_OF_SET):
        head = _HEAD_OF_SET[example.source]
        if (label := example.targets.get(SOURCES[head][1][0])) is not None:
            targets = {head: np.inf if label else -np.inf}
            last += [replace(example, targets=targets)] * times.get(example.source, 0)
    return rng.sample(last, len(last))


def _joined(example: Example, plain: Example, rng: random.Random) -> Example:
    first, second = rng.sample([example.sentences[0], plain.sentences[0]], 2)
    text = first.rstrip(".?!") + rng.choice([", ", " ", " - ", " and "]) + second
    targets = {
        head: target if head in KIND_HEADS else max(target, plain.targets[head])
        for head, target in example.targets.items()
    }
    return Example(example.source, (text,), targets)
