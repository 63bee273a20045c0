"""Choosing a classifier and its features by cross-validation on the training accounts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import sklearn
from sklearn.model_selection import StratifiedShuffleSplit
from tqdm import tqdm

from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.checkpoints import Checkpoints
from comity_training.bots.classifiers import Candidate, Fitted, fit
from comity_training.bots.measures import Scores, measure, name_heuristic, permutation_importance

Measures = dict[str, float]


@dataclass(frozen=True)
class Trial:
    """A candidate's measures, as means over the folds."""

    candidate: Candidate
    measures: Measures


class Selection:
    """The paper's folds: stratified random splits that each hold out a tenth of the accounts."""

    def __init__(
        self, accounts: LabelledAccounts, folds: int, seed: int, checkpoints: Checkpoints
    ) -> None:
        # A small class must still reach the part that is held out.
        held_out = max(0.1, 2 / np.bincount(accounts.labels).min())
        splitter = StratifiedShuffleSplit(folds, test_size=held_out, random_state=seed)
        self._folds = [
            (accounts.take(train), accounts.take(test))
            for train, test in splitter.split(accounts.table, accounts.labels)
        ]
        self._accounts = accounts
        self._checkpoints = checkpoints
        self._key = [accounts.digest(), folds, seed, sklearn.__version__]

    def baseline(self) -> Measures:
        """The name heuristic on the same folds."""
        return self._validate(lambda _, test: name_heuristic(test))

    def search(self, candidates: Sequence[Candidate]) -> list[Trial]:
        """Every candidate's result, the best weighted F1 first."""
        trials = []
        for candidate in tqdm(candidates, desc="Grid search", disable=None):
            validate = partial(self._validate, partial(_scores, candidate))
            measures = self._checkpoints.remember([self._key, asdict(candidate)], validate)
            trials.append(Trial(candidate, measures))
        return sorted(trials, key=lambda trial: -trial.measures["weighted_f1"])

    def eliminate(self, candidate: Candidate, fewest: int) -> tuple[Candidate, dict[int, float]]:
        """Recursive feature elimination: the best subset, and weighted F1 by number of features.

        Each fold eliminates by itself, so its held-out accounts have no say in what is dropped.
        The folds choose only how many features to keep; of equals, the fewest.
        """
        curves = [
            self._checkpoints.remember(
                [self._key, asdict(candidate), fewest, index],
                partial(_elimination_curve, candidate, fewest, *fold),
            )
            for index, fold in enumerate(tqdm(self._folds, desc="Elimination", disable=None))
        ]
        sizes = range(len(candidate.features), 0, -1)
        curve = dict(zip(sizes, np.mean(curves, axis=0).tolist(), strict=False))
        best = max(curve, key=lambda size: (round(curve[size], 9), -size))
        *_, (chosen, _) = _shrink(candidate, best, self._accounts)
        return chosen, curve

    def _validate(self, score: Callable[[LabelledAccounts, LabelledAccounts], Scores]) -> Measures:
        folds = [measure(test.labels, score(train, test)) for train, test in self._folds]
        means = {name: float(np.mean([fold[name] for fold in folds])) for name in folds[0]}
        spread = np.std([fold["weighted_f1"] for fold in folds], ddof=1)
        return means | {"weighted_f1_std": float(spread)}


def _scores(candidate: Candidate, train: LabelledAccounts, test: LabelledAccounts) -> Scores:
    return fit(candidate, train).score(test.table)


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
