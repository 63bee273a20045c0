"""How good a bot model is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from comity.bots.model import THRESHOLD
from comity_training import metrics
from comity_training.bots.accounts import LabelledAccounts

Scores = NDArray[np.float64]

MEASURES: dict[str, metrics.Measure] = {
    "weighted_f1": metrics.weighted_f1,
    "bot_precision": metrics.precision,
    "bot_recall": metrics.recall,
    "bot_f1": metrics.f1,
    "human_precision": metrics.of_negative_class(metrics.precision),
    "human_recall": metrics.of_negative_class(metrics.recall),
    "human_f1": metrics.of_negative_class(metrics.f1),
}
_ACTIVITY_BANDS = ((1, 9), (10, 24), (25, 49), (50, 99), (100, 199), (200, None))


def name_heuristic(accounts: LabelledAccounts) -> Scores:
    """The paper's baseline: "bot" in the name, not counting the suffix that marks an App."""
    names = (login.lower().removesuffix("[bot]") for login in accounts.logins)
    return np.array(["bot" in name for name in names], dtype=np.float64)


def measure(labels: NDArray[np.int64], scores: Scores) -> dict[str, float]:
    """`MEASURES` and the area under the ROC curve."""
    values = {name: how(labels, scores > THRESHOLD) for name, how in MEASURES.items()}
    return values | {"auc": metrics.auc(labels, scores)}


def assess(scores: Scores, accounts: LabelledAccounts) -> dict[str, Any]:
    """Measures on test accounts, with 95% intervals."""
    flagged, is_bot = scores > THRESHOLD, accounts.labels == 1
    named = np.array(["bot" in login.lower() for login in accounts.logins])
    estimates = {name: metrics.bootstrap(how, is_bot, flagged) for name, how in MEASURES.items()}
    estimates["auc"] = metrics.bootstrap(metrics.auc, is_bot, scores)
    activities = accounts.column("NA")
    # GitHub itself names an App as one, so in a look-up only the others reach a model.
    users = accounts.column("login_is_app") == 0
    return {
        **{name: estimate._asdict() for name, estimate in estimates.items()},
        "weighted_f1_without_apps": (
            metrics.bootstrap(metrics.weighted_f1, is_bot[users], flagged[users])._asdict()
            if users.any()
            else None
        ),
        "bots_found": _share(flagged[is_bot]),
        "humans_flagged": _share(flagged[~is_bot]),
        "bots_without_bot_in_name_found": _share(flagged[is_bot & ~named]),
        "humans_with_bot_in_name_flagged": _share(flagged[~is_bot & named]),
        "errors_by_activities": {
            f"{low}-{high}" if high else f"{low}+": _share(
                (flagged != is_bot)[(activities >= low) & (activities <= (high or np.inf))]
            )
            for low, high in _ACTIVITY_BANDS
        },
    }


def _share(outcomes: NDArray[np.bool_]) -> dict[str, float] | None:
    """With Wilson's interval, which unlike a bootstrap holds for few cases and near zero."""
    count, total = int(outcomes.sum()), len(outcomes)
    if not total:
        return None
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return {"count": count, "of": total, "value": count / total, "low": low, "high": high}
