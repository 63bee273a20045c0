"""Which features a bot model relies on, and which it can do without."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from comity.bots.inputs import COLUMNS, FeatureMatrix
from comity.bots.model import THRESHOLD
from comity_training import metrics
from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.classifiers import Candidate, Fitted, fit
from comity_training.bots.measures import Scores, measure
from comity_training.bots.selection import Selection

Scorer = Callable[[FeatureMatrix], Scores]


def permutation_importance(
    scorer: Scorer, accounts: LabelledAccounts, features: Iterable[str], shuffles: int, seed: int
) -> dict[str, Scores]:
    """For each feature, how far weighted F1 falls in each shuffle of its values."""
    generator = np.random.default_rng(seed)

    def f1(table: FeatureMatrix) -> float:
        return metrics.weighted_f1(accounts.labels, scorer(table) > THRESHOLD)

    intact = f1(accounts.table)
    falls = {}
    for feature in features:
        table, results = accounts.table.copy(), []
        for _ in range(shuffles):
            generator.shuffle(table[:, COLUMNS.index(feature)])
            results.append(intact - f1(table))
        falls[feature] = np.array(results)
    return falls


def contrast(accounts: LabelledAccounts, feature: str) -> dict[str, float | None]:
    """A feature's median in each class, and Cliff's delta: +1 if bots are always above humans."""
    present = accounts.take(~np.isnan(accounts.column(feature)))
    values, is_bot = present.column(feature), present.labels == 1
    if is_bot.all() or not is_bot.any():
        return dict.fromkeys(("bot_median", "human_median", "cliffs_delta"))
    return {
        "bot_median": float(np.median(values[is_bot])),
        "human_median": float(np.median(values[~is_bot])),
        "cliffs_delta": 2 * metrics.auc(is_bot, values) - 1,
    }


def eliminate(
    selection: Selection, candidate: Candidate, fewest: int
) -> tuple[Candidate, dict[int, float]]:
    """Recursive feature elimination: the best subset, and weighted F1 by number of features.

    Each fold eliminates by itself, so its held-out accounts have no say in what is dropped.
    The folds choose only how many features to keep; of equals, the fewest.
    """
    curves = [
        selection.checkpoints.remember(
            [selection.key, asdict(candidate), fewest, index],
            partial(_elimination_curve, candidate, fewest, *fold),
        )
        for index, fold in enumerate(tqdm(selection.folds, desc="Elimination", disable=None))
    ]
    sizes = range(len(candidate.features), 0, -1)
    curve = dict(zip(sizes, np.mean(curves, axis=0).tolist(), strict=False))
    best = max(curve, key=lambda size: (round(curve[size], 9), -size))
    *_, (chosen, _) = _shrink(candidate, best, selection.accounts)
    return chosen, curve


def _elimination_curve(
    candidate: Candidate, fewest: int, train: LabelledAccounts, test: LabelledAccounts
) -> list[float]:
    return [
        measure(test.labels, fitted.score(test.table))["weighted_f1"]
        for _, fitted in _shrink(candidate, fewest, train)
    ]


def _shrink(
    candidate: Candidate, fewest: int, accounts: LabelledAccounts
) -> Iterator[tuple[Candidate, Fitted]]:
    """Fit, drop the least important feature, and repeat until `fewest` are left."""
    while True:
        fitted = fit(candidate, accounts)
        yield candidate, fitted
        if len(candidate.features) <= fewest:
            return
        weights = _importances(candidate, fitted, accounts)
        weakest = min(candidate.features, key=weights.__getitem__)
        candidate = replace(candidate, features=[f for f in candidate.features if f != weakest])


def _importances(
    candidate: Candidate, fitted: Fitted, accounts: LabelledAccounts
) -> dict[str, float]:
    """Trees know their own; other classifiers are probed by shuffling."""
    if not hasattr(fitted.estimator, "feature_importances_"):
        falls = permutation_importance(
            fitted.score, accounts, candidate.features, shuffles=1, seed=candidate.seed
        )
        return {feature: fall.mean() for feature, fall in falls.items()}
    weights: dict[str, float] = defaultdict(float)
    columns = zip(fitted.inputs.sources, fitted.estimator.feature_importances_, strict=True)
    for feature, weight in columns:
        weights[feature] += weight
    return weights
