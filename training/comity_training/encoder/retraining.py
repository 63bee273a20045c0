"""Teaching a model a user's own labels, without losing what it knew.

A team's file is mostly corrections: comments that the model got wrong, with few threats or slurs
among them. Trained on that alone, a model lowers every score.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from comity.errors import BadInput
from comity.heads import CATEGORIES, HEADS, MAIN_HEAD, Pooling
from comity_training.encoder import thresholds
from comity_training.encoder.calibration import Decisions, calibrate
from comity_training.encoder.examples import Example, Target
from comity_training.encoder.fit import predict
from comity_training.encoder.network import Network
from comity_training.encoder.recipe import Recipe, Share
from comity_training.encoder.thresholds import Floats

_MIN_OWN_STEPS = 60
_OLD_SCORE_WEIGHT = 2.0
"""Against 1 for a written comment's label."""
_OTHER_HEAD_WEIGHT = 0.5
_MAX_CHANGED_BY_THRESHOLD = 0.01
_SCORE_LIMITS = (0.01, 0.99)


def with_own(recipe: Recipe, examples: Sequence[Example]) -> Recipe:
    """Add the user's rows to the recipe, often enough to count and not drowned by ours."""
    labels = [example.label for example in examples if example.source == "own"]
    if len(set(labels)) < 2:
        raise _too_few(len(labels), "they do not include both labels")
    repeats = _repeats(recipe, len(labels))
    sets = {"own": _share(repeats), **recipe.sets}
    if "written" in sets:
        written = sum(example.source == "written" for example in examples)
        sets["written"] = _share(min(sets["written"].negative, len(labels) * repeats / written / 4))
    return recipe.model_copy(update={"sets": sets, "averaged_with": []})


def keeping_other_heads(
    network: Network, examples: Sequence[Example], detector: str, inherited: Decisions
) -> list[Example]:
    """Ask heads that the user's labels say nothing about to keep their answers on those rows."""
    heads = [
        head
        for head in _trained_heads(network, inherited)
        if head != MAIN_HEAD[detector] and HEADS[head] is Pooling.WORST_SENTENCE
    ]
    if not heads:
        return list(examples)
    own = [example for example in examples if example.source == "own"]
    for index, logits in enumerate(predict(network, own)):
        worst = expit(logits[-1].max(0))
        kept = _targets(network, heads, worst, _OTHER_HEAD_WEIGHT)
        own[index] = replace(own[index], targets=(*own[index].targets, *kept))
    return [*(example for example in examples if example.source != "own"), *own]


def can_replay(recipe: Recipe, inherited: Decisions) -> bool:
    """Whether there is an old answer to keep, and the recipe takes written comments."""
    written = recipe.sets.get("written", _share(0))
    return MAIN_HEAD[recipe.detector] in inherited.thresholds and written != _share(0)


def with_replay(
    network: Network, recipe: Recipe, examples: Sequence[Example], inherited: Decisions
) -> tuple[Recipe, list[Example]]:
    """Draw a written comment for each of the user's rows, and teach it the network's old scores.

    Half of them are abusive, so the user's rows may all have one label.
    """
    own = [example for example in examples if example.source == "own"]
    if not own:
        raise _too_few(0, "there is nothing to learn from")
    own_share = recipe.sets.get("own", _share(_repeats(recipe, len(own))))
    each_epoch = sum(own_share.positive if one.label else own_share.negative for one in own)
    rng, written = random.Random(recipe.seed), list[Example]()
    for label in (0, 1):
        pool = [one for one in examples if one.source == "written" and one.label == label]
        written += rng.sample(pool, min(len(pool), 1 + round(each_epoch * recipe.epochs / 2)))

    heads = _trained_heads(network, inherited)
    by_sentence = [head for head in heads if HEADS[head] is Pooling.WORST_SENTENCE]
    by_text = [head for head in heads if HEADS[head] is Pooling.WHOLE_TEXT]
    for index, logits in enumerate(predict(network, written)):
        example = written[index]
        sentences = tuple(
            replace(s, targets=(*s.targets, *_targets(network, by_sentence, expit(own_logits))))
            for s, own_logits in zip(example.sentences, logits[-1], strict=True)
        )
        targets = (*example.targets, *_targets(network, by_text, expit(logits[-1].mean(0))))
        written[index] = replace(example, sentences=sentences, targets=targets)
    sets = {"own": own_share, "written": _share(each_epoch / len(written))}
    return recipe.model_copy(update={"sets": sets, "averaged_with": []}), [*written, *own]


def adjust_thresholds(
    network: Network, detector: str, validation: Sequence[Example], inherited: Decisions
) -> Decisions:
    """Move the detector's threshold toward the one that suits the user's validation rows.

    It moves only as far as changes the label of 1 in 100 held-out written comments, and the other
    sensitivities move with it. Scores are not calibrated again: corrections are no fair sample.
    """
    # With no rows to go by, every head keeps what it inherited.
    found = calibrate(network, detector, [], inherited)
    head = MAIN_HEAD[detector]
    own = [example for example in validation if example.source == "own"]
    labels = np.array([example.label for example in own], float)
    if len(set(labels)) < 2:
        return found
    written = [example for example in validation if example.source == "written"]
    own_logits, written_logits = (_worst_logits(network, head, part) for part in (own, written))

    old, scores = found.thresholds[head], expit(written_logits[-1])
    flagged, passed = scores[scores >= old], scores[scores < old]
    highest = np.quantile(flagged, _MAX_CHANGED_BY_THRESHOLD) if flagged.size else 1
    lowest = np.quantile(passed, 1 - _MAX_CHANGED_BY_THRESHOLD) if passed.size else 0
    new = np.clip(thresholds.best_f1(own_logits[-1], labels, detector == "tone"), lowest, highest)
    step = logit(np.clip(new, *_SCORE_LIMITS)) - logit(np.clip(old, *_SCORE_LIMITS))
    moved = {
        name: round(float(np.clip(expit(logit(value) + step), *_SCORE_LIMITS)), 3)
        for name, value in found.of(head).items()
    }
    _reset(found, head, moved)
    for category in found.thresholds.keys() & CATEGORIES if head == "toxic" else ():
        # A category's label implies `toxic`.
        _reset(found, category, {k: max(v, moved[k]) for k, v in found.of(category).items()})
    if head in found.exit_logits:
        # The early exit must not stop what the model has newly learned to flag.
        needed = thresholds.exit_logit(own_logits, min(moved.values()))
        found.exit_logits[head] = min(found.exit_logits[head], needed)
    return found


def _trained_heads(network: Network, inherited: Decisions) -> list[str]:
    return [head for head in network.columns if head in inherited.thresholds]


def _targets(
    network: Network, heads: Sequence[str], scores: Floats, weight: float = _OLD_SCORE_WEIGHT
) -> list[Target]:
    return [Target(h, round(float(scores[network.columns[h].start]), 3), weight) for h in heads]


def _worst_logits(network: Network, head: str, examples: Sequence[Example]) -> Floats:
    """Shaped (stages, examples)."""
    column = network.columns[head].start
    return np.stack([logits[:, :, column].max(1) for logits in predict(network, examples)], 1)


def _reset(decisions: Decisions, head: str, by_sensitivity: dict[str, float]) -> None:
    for changes in decisions.sensitivities.values():
        changes.pop(head, None)
    decisions.set(head, by_sensitivity)


def _repeats(recipe: Recipe, rows: int) -> float:
    return max(1.0, _MIN_OWN_STEPS * recipe.batch_size / recipe.epochs / rows)


def _share(rate: float) -> Share:
    return Share(positive=rate, negative=rate)


def _too_few(rows: int, trouble: str) -> BadInput:
    return BadInput(
        f"after a third is held out, {rows} of your rows are left for training, and {trouble}; "
        "give more rows with prose in them"
    )
