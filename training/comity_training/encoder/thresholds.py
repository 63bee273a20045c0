"""Calibrating scores and choosing cut-offs."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from comity.api.detectors import SENSITIVITIES
from comity.heads import CATEGORIES

Floats = NDArray[np.floating]

# The share of ordinary comments that a head may flag. Some of those deserve it: about 8 in 1,000
# are uncivil by our grades, and as many swear.
FLAGGED_SHARES = {
    "uncivil": {"precise": 0.004, "balanced": 0.008},
    "toxic": {"precise": 0.004, "balanced": 0.012},
    **{head: {"precise": 0.0007, "balanced": 0.002} for head in ("discriminatory", *CATEGORIES)},
}
_HIGHEST = 0.95
"""Without this limit, a few rude comments among the calm ones could switch a head off."""
_CUTS = np.concatenate([np.arange(0.002, 0.05, 0.002), np.arange(0.05, 0.951, 0.01)])


def platt(logits: Floats, targets: Floats) -> tuple[float, float, float]:
    """A slope and a shift, and their loss. A few rows cannot draw them far from no change."""

    def loss(point: Floats) -> float:
        scaled = point[0] * logits.astype(float) + point[1]
        prior = 2 * (point[0] - 1) ** 2 + 0.5 * point[1] ** 2
        return float((np.logaddexp(0, scaled) - targets * scaled).sum() + prior)

    best = minimize(loss, [1.0, 0.0], bounds=[(0.1, 5), (None, None)])
    return float(best.x[0]), float(best.x[1]), float(best.fun)


def best_f1(logits: Floats, labels: Floats, both_classes: bool) -> float:
    """The score at which F1, or macro-F1, is expected to be highest.

    Each row counts with its fitted chance of a label, which is far steadier than the label itself.
    """

    def expected(chances: Floats, decided: NDArray[np.bool_]) -> Floats:
        return np.asarray(2 * (decided @ chances) / (decided.sum(1) + chances.sum()))

    slope, shift, _ = platt(logits, labels)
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
    for name, share in FLAGGED_SHARES.get(head, {}).items() if ordinary.size else ():
        rare = min(float(np.quantile(ordinary, 1 - leeway * share)), _HIGHEST)
        chosen[name] = round(max(sensitive, rare), 3)
    return chosen
