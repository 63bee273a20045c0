"""Calibrating a trained network on the validation examples, and gathering its thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
import torch
from scipy.special import expit

from comity.api.detectors import DEFAULT_SENSITIVITY, SENSITIVITIES, TONE_STEP
from comity.heads import CATEGORIES, HEADS, MAIN_HEAD, Pooling
from comity_training.encoder import thresholds
from comity_training.encoder.examples import Example
from comity_training.encoder.fit import predict
from comity_training.encoder.network import Network
from comity_training.encoder.thresholds import Floats

# The sets whose published label is the head's question. They choose its most sensitive threshold.
_JUDGED_BY = {
    "tone_bearing": ("kernel_tone", "github_tone"),
    "uncivil": ("ehsani",),
    "uncivil_given_tone": ("sentences",),
    "useful": ("usefulness",),
    "toxic": ("toxicr",),
    "discriminatory": ("sgid",),
}
# The sets whose targets calibrate a head in place of those labels, so that its score is the chance
# of what the rubric says, in traffic that is mostly calm.
_GRADED_SETS = ("ehsani", "calm_threads", "pushback", "heated_reviews")
_CALIBRATED_BY = {
    "uncivil": _GRADED_SETS,
    "tone_bearing": _GRADED_SETS,
    **dict.fromkeys(CATEGORIES, ("written", "calm_threads", "ethos", "convabuse")),
}
BOTH_CLASSES_MATTER = ("tone_bearing", "uncivil_given_tone", "useful")
_ORDINARY_SETS = ("calm_threads", "usefulness")
"""The first that is there stands for ordinary traffic."""
_EXIT_HEADS = ("uncivil", "toxic", "discriminatory", "tone_bearing")
SPAN_THRESHOLD = 0.4


@dataclass
class Decisions:
    """What a manifest needs beside the weights."""

    thresholds: dict[str, float] = field(default_factory=dict)
    """At the default sensitivity."""
    sensitivities: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each other sensitivity, the thresholds that it changes."""
    exit_logits: dict[str, float] = field(default_factory=dict)
    """A window whose sentences are all below these at the early exit goes no further."""

    def set(self, head: str, by_sensitivity: dict[str, float]) -> None:
        """Record a head's threshold at each sensitivity."""
        self.thresholds[head] = by_sensitivity[DEFAULT_SENSITIVITY]
        for name, threshold in by_sensitivity.items():
            if threshold != self.thresholds[head]:
                self.sensitivities.setdefault(name, {})[head] = threshold

    def of(self, head: str, default: float = 0.5) -> dict[str, float]:
        """A head's threshold at each sensitivity."""
        usual = self.thresholds.get(head, default)
        return {name: self.sensitivities.get(name, {}).get(head, usual) for name in SENSITIVITIES}


def calibrate(
    network: Network, detector: str, validation: Sequence[Example], inherited: Decisions
) -> Decisions:
    """Fold Platt scaling into the network's last layers, and choose thresholds.

    A user's own labels, if there are any, alone judge the main head, which then has one threshold
    for all sensitivities. A head with no real comments to judge it keeps what it inherited.
    """
    own = MAIN_HEAD[detector] if any(e.source == "own" for e in validation) else None
    heads = [h for h in HEADS if h in network.columns and h in (*_JUDGED_BY, *CATEGORIES)]
    wanted = {"own", *_ORDINARY_SETS}
    for head in heads:
        wanted.update(_JUDGED_BY.get(head, ()), _CALIBRATED_BY.get(head, ()))
    if all(example.source in ("own", "written") for example in validation):
        wanted = {"own"}
    scored = Validation(network, [example for example in validation if example.source in wanted])

    found = Decisions()
    if "toxic_span" in network.columns:
        found.thresholds["toxic_span"] = SPAN_THRESHOLD
    exits = [h for h in heads if network.exit_layer and h in _EXIT_HEADS]
    exits = [head for head in exits if head != "tone_bearing" or detector == "tone"]
    for head in heads:
        judged = scored.labels_of(("own",) if head == own else _JUDGED_BY.get(head, ()))
        targets = scored.targets_of(head, () if head == own else _CALIBRATED_BY.get(head, ()))
        if not has_both(judged := judged if has_both(judged) else targets):
            found.set(head, inherited.of(head))
            if head in exits:
                found.exit_logits[head] = inherited.exit_logits.get(head, -4.0)
            continue
        logits = scored.calibrate(head, targets if has_both(targets) else judged)
        sensitive = thresholds.best_f1(logits[-1], judged, head in BOTH_CLASSES_MATTER)
        ordinary = expit(logits[-1, scored.ordinary()]) if head != own else np.empty(0)
        chosen = thresholds.by_sensitivity(head, sensitive, ordinary)
        if head in CATEGORIES and "toxic" in found.thresholds:
            # A category's score never passes that of toxicity, so its label implies `toxic`.
            chosen = {name: max(chosen[name], least) for name, least in found.of("toxic").items()}
        found.set(head, chosen)
        if head in exits:
            found.exit_logits[head] = thresholds.exit_logit(logits, sensitive)
        if detector == "tone" and (rude := scored.targets_of("uncivil", _GRADED_SETS) > 0.5).any():
            found.thresholds[TONE_STEP] = thresholds.tone_step(expit(logits[-1, rude]), sensitive)
    if detector == "tone":
        step = inherited.thresholds.get(TONE_STEP, found.thresholds["tone_bearing"] / 4)
        found.thresholds.setdefault(TONE_STEP, step)
    return found


def has_both(targets: Floats) -> bool:
    """Whether some targets say yes and some no."""
    return bool((targets > 0.5).any() and (targets < 0.5).any())


class Validation:
    """The validation examples with their logits. NaN stands for an example without a target."""

    def __init__(self, network: Network, examples: Sequence[Example]) -> None:
        self._network, self._examples = network, examples
        self._logits = predict(network, examples)
        self._sources = np.array([example.source for example in examples], str)

    def ordinary(self) -> np.ndarray:
        """Which examples stand for ordinary traffic."""
        return self._sources == next((s for s in _ORDINARY_SETS if s in self._sources), "")

    def labels_of(self, sets: Sequence[str]) -> Floats:
        """The sets' own labels."""
        return np.array([e.label if e.source in sets else np.nan for e in self._examples], float)

    def targets_of(self, head: str, sets: Sequence[str]) -> Floats:
        """What the sets' examples teach `head` about their whole text."""

        def target(example: Example) -> float:
            own = [target for target in example.targets if target.head == head]
            if not own or example.source not in sets:
                return np.nan
            return fmean([target.value for target in own], [target.weight for target in own])

        return np.array([target(example) for example in self._examples])

    @torch.no_grad()
    def calibrate(self, head: str, targets: Floats) -> Floats:
        """Rescale `head` in the network. Returns its new logits, shaped (stages, examples)."""
        column = self._network.columns[head]
        pooled = self.logits_of(head)
        for stage, scorer in enumerate(self._network.scorers):
            slope, shift = thresholds.platt(pooled[stage], targets)
            pooled[stage] = slope * pooled[stage] + shift
            scorer.weight[column] *= slope
            scorer.bias[column] = slope * scorer.bias[column] + shift
        return pooled

    def logits_of(self, head: str) -> Floats:
        """Uncalibrated, and shaped (stages, examples). Characters stand in for tokens in a mean."""
        column = self._network.columns[head].start
        if HEADS[head] is Pooling.WORST_SENTENCE:
            return np.stack([own[:, :, column].max(1) for own in self._logits], 1)
        means = [
            np.average(own[:, :, column], 1, [len(sentence.text) for sentence in example.sentences])
            for own, example in zip(self._logits, self._examples, strict=True)
        ]
        return np.stack(means, 1)
