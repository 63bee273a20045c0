"""Calibrating a trained network, and choosing its thresholds, on the validation examples."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from comity.detectors.plan import TONE_STEP
from comity.heads import HEADS, MAIN_HEAD, Pooling
from comity_training.encoder.examples import Example
from comity_training.encoder.fit import predict
from comity_training.encoder.network import Network

Floats = NDArray[np.floating]

# The sets whose own label is the head's question.
_JUDGED_BY = {
    "tone_bearing": ("kernel_tone", "github_tone"),
    "uncivil": ("ehsani",),
    "uncivil_given_tone": ("sentences",),
    "useful": ("usefulness",),
    "toxic": ("toxicr",),
    "discriminatory": ("sgid",),
}
_BOTH_CLASSES_MATTER = ("tone_bearing", "uncivil_given_tone", "useful")
_ORDINARY_SET = "usefulness"
# Each leaves room below the promised share for the error of a small validation set.
_MAX_FALSE_ALARMS = {"uncivil": 0.04, "toxic": 0.015}
_MAX_LOST_AT_TONE_STEP = 0.005
_MAX_LOST_AT_EXIT = 0.005
_SPAN_THRESHOLD = 0.4
_CUTS = np.arange(0.05, 0.951, 0.01)


@dataclass
class Decisions:
    """What a manifest needs beside the weights."""

    thresholds: dict[str, float] = field(default_factory=dict)
    exit_logits: dict[str, float] = field(default_factory=dict)
    """A window whose sentences are all below these at the early exit goes no further."""


def calibrate(
    network: Network, detector: str, validation: Sequence[Example], inherited: Decisions
) -> Decisions:
    """Fold Platt scaling into the network's last layers, and choose thresholds.

    A user's own labels, if there are any, alone judge the main head. A head with no labels to
    judge it keeps what it inherited.
    """
    judges = {head: sets for head, sets in _JUDGED_BY.items() if head in network.columns}
    wanted = {name for sets in judges.values() for name in sets}
    if any(example.source == "own" for example in validation):
        judges[MAIN_HEAD[detector]] = ("own",)
        wanted.add("own")
    else:
        wanted.add("ehsani" if detector == "tone" else _ORDINARY_SET)
    validation = [example for example in validation if example.source in wanted]
    logits = predict(network, validation)
    sources = np.array([example.source for example in validation], str)
    labels = np.array([example.label for example in validation], bool)

    found = Decisions()
    if "toxic_span" in network.columns:
        found.thresholds["toxic_span"] = _SPAN_THRESHOLD
    for head, sets in judges.items():
        judged = np.isin(sources, sets)
        exits = network.exit_layer is not None and HEADS[head] is Pooling.WORST_SENTENCE
        if len(set(labels[judged])) < 2:
            found.thresholds[head] = inherited.thresholds.get(head, 0.5)
            if exits:
                found.exit_logits[head] = inherited.exit_logits.get(head, -4.0)
            continue
        pooled = _pool(logits, validation, head, network.columns[head].start)
        for stage, scorer in enumerate(network.scorers):
            slope, shift = _platt(pooled[stage, judged], labels[judged])
            pooled[stage] = slope * pooled[stage] + shift
            with torch.no_grad():
                scorer.weight[network.columns[head]] *= slope
                scorer.bias[network.columns[head]] *= slope
                scorer.bias[network.columns[head]] += shift
        scores = expit(pooled[-1])
        threshold = _best_expected_f1(scores[judged], head in _BOTH_CLASSES_MATTER)
        if sets != ("own",) and head in _MAX_FALSE_ALARMS and _ORDINARY_SET in sources:
            ordinary = scores[sources == _ORDINARY_SET]
            threshold = max(threshold, np.quantile(ordinary, 1 - _MAX_FALSE_ALARMS[head]))
        found.thresholds[head] = round(float(threshold), 3)
        if exits:
            found.exit_logits[head] = _exit_logit(pooled[0], scores >= threshold, threshold)
        if detector == "tone" and (uncivil := labels & (sources == "ehsani")).any():
            step = np.quantile(scores[uncivil], _MAX_LOST_AT_TONE_STEP, method="lower")
            found.thresholds[TONE_STEP] = round(float(min(step, threshold)), 4)
    if detector == "tone":
        step = inherited.thresholds.get(TONE_STEP, found.thresholds["tone_bearing"] / 4)
        found.thresholds.setdefault(TONE_STEP, step)
    return found


def _pool(logits: Sequence[Floats], examples: Sequence[Example], head: str, column: int) -> Floats:
    """Shaped (stages, examples). Characters stand in for tokens in a whole text's mean."""
    if HEADS[head] is Pooling.WORST_SENTENCE:
        return np.stack([own[:, :, column].max(1) for own in logits], 1)
    means = [
        np.average(own[:, :, column], 1, [len(sentence.text) for sentence in example.sentences])
        for own, example in zip(logits, examples, strict=True)
    ]
    return np.stack(means, 1)


def _platt(logits: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    """A slope and a shift, drawn toward no change so that a few rows cannot send them far."""

    def loss(point: Floats) -> float:
        scaled = point[0] * logits.astype(float) + point[1]
        prior = 2 * (point[0] - 1) ** 2 + 0.5 * point[1] ** 2
        return float(np.logaddexp(0, np.where(labels, -scaled, scaled)).sum() + prior)

    slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.1, 5), (None, None)]).x
    return float(slope), float(shift)


def _best_expected_f1(scores: Floats, both_classes: bool) -> float:
    """Takes calibrated scores as soft labels, which is far steadier than counting a few rows."""

    def expected(chances: Floats, decided: NDArray[np.bool_]) -> Floats:
        return np.asarray(2 * (decided @ chances) / (decided.sum(1) + chances.sum()))

    decided = scores >= _CUTS[:, None]
    values = expected(scores, decided) + both_classes * expected(1 - scores, ~decided)
    return float(np.median(_CUTS[values >= values.max() - 1e-9]))


def _exit_logit(early: Floats, flagged: NDArray[np.bool_], threshold: float) -> float:
    """Low enough to lose almost no flagged text, and to leave no exited text near the threshold."""
    ceiling = float(np.log(threshold / 4 / (1 - threshold / 4)))
    floor = np.quantile(early[flagged], _MAX_LOST_AT_EXIT, method="lower") if flagged.any() else 0
    return round(min(float(floor), ceiling), 3)
