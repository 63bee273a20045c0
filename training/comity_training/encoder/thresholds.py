"""Choosing cut-offs from validation scores. In an array of targets, NaN marks a row without one."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from comity.api.detectors import SENSITIVITIES
from comity.heads import CATEGORIES

Floats = NDArray[np.floating]

# The share of ordinary comments that a head may flag. Most toxic comments are uncivil too, so the
# two together flag about 3 in 1,000 at `precise` and 1 in 100 at `balanced`.
_FLAGGED = {
    "uncivil": {"precise": 0.0025, "balanced": 0.008},
    "toxic": {"precise": 0.0015, "balanced": 0.005},
    **{head: {"precise": 0.0007, "balanced": 0.002} for head in ("discriminatory", *CATEGORIES)},
}
_HIGHEST = 0.95
"""Without this limit, a few rude comments among the calm ones could switch a head off."""
_MAX_LOST_AT_TONE_STEP = 0.01
_MAX_LOST_AT_EXIT = 0.005
_CUTS = np.arange(0.05, 0.951, 0.01)


def platt(logits: Floats, targets: Floats) -> tuple[float, float]:
    """A slope and a shift, drawn toward no change so that a few rows cannot send them far."""
    known = ~np.isnan(targets)

    def loss(point: Floats) -> float:
        scaled = point[0] * logits[known].astype(float) + point[1]
        prior = 2 * (point[0] - 1) ** 2 + 0.5 * point[1] ** 2
        return float((np.logaddexp(0, scaled) - targets[known] * scaled).sum() + prior)

    slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.1, 5), (None, None)]).x
    return float(slope), float(shift)


def best_f1(logits: Floats, labels: Floats, both_classes: bool) -> float:
    """The score at which F1, or macro-F1, is expected to be highest.

    Each row counts with its fitted chance of a label, which is far steadier than the label itself.
    """

    def expected(chances: Floats, decided: NDArray[np.bool_]) -> Floats:
        return np.asarray(2 * (decided @ chances) / (decided.sum(1) + chances.sum()))

    slope, shift = platt(logits, labels)
    logits = logits[~np.isnan(labels)]
    chances, decided = expit(slope * logits + shift), expit(logits) >= _CUTS[:, None]
    values = expected(chances, decided) + both_classes * expected(1 - chances, ~decided)
    return round(float(np.median(_CUTS[values >= values.max() - 1e-9])), 3)


def by_sensitivity(
    head: str, sensitive: float, ordinary: Floats, leeway: float = 1.0
) -> dict[str, float]:
    """Raise the `sensitive` threshold until few enough of the `ordinary` scores reach it.

    `leeway` multiplies the share that may.
    """
    chosen: dict[str, float] = dict.fromkeys(SENSITIVITIES, sensitive)
    for name, share in _FLAGGED.get(head, {}).items() if ordinary.size else ():
        rare = min(float(np.quantile(ordinary, 1 - leeway * share)), _HIGHEST)
        chosen[name] = round(max(sensitive, rare), 3)
    return chosen


def tone_step(rude: Floats, tone_threshold: float) -> float:
    """The tone score that almost every uncivil comment reaches."""
    step = np.quantile(rude, _MAX_LOST_AT_TONE_STEP, method="lower")
    return round(min(float(step), tone_threshold), 4)


def exit_logit(logits: Floats, threshold: float) -> float:
    """Low enough to lose almost no flagged text, and to leave no exited text near the threshold.

    `logits` has a row for the early exit and one for the whole encoder.
    """
    early = logits[0, expit(logits[-1]) >= threshold]
    floor = np.quantile(early, _MAX_LOST_AT_EXIT, method="lower") if early.size else 0
    return round(min(float(floor), float(logit(threshold / 4))), 3)
