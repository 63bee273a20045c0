"""Choosing a classifier by cross-validation on the training accounts."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import sklearn
from sklearn.model_selection import StratifiedShuffleSplit
from tqdm import tqdm

from comity_training.bots.accounts import LabelledAccounts
from comity_training.bots.classifiers import Candidate, fit
from comity_training.bots.measures import Scores, measure, name_heuristic
from comity_training.checkpoints import Checkpoints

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
        self.folds = [
            (accounts.take(train), accounts.take(test))
            for train, test in splitter.split(accounts.table, accounts.labels)
        ]
        self.accounts = accounts
        self.checkpoints = checkpoints
        self.key = [accounts.digest(), folds, seed, sklearn.__version__]

    def baseline(self) -> Measures:
        """The name heuristic on the same folds."""
        return self._validate(lambda _, test: name_heuristic(test))

    def search(self, candidates: Sequence[Candidate]) -> list[Trial]:
        """Every candidate's result, the best weighted F1 first."""
        trials = []
        for candidate in tqdm(candidates, desc="Grid search", disable=None):
            validate = partial(self._validate, partial(_scores, candidate))
            measures = self.checkpoints.remember([self.key, asdict(candidate)], validate)
            trials.append(Trial(candidate, measures))
        return sorted(trials, key=lambda trial: -trial.measures["weighted_f1"])

    def _validate(self, score: Callable[[LabelledAccounts, LabelledAccounts], Scores]) -> Measures:
        folds = [measure(test.labels, score(train, test)) for train, test in self.folds]
        means = {name: float(np.mean([fold[name] for fold in folds])) for name in folds[0]}
        spread = np.std([fold["weighted_f1"] for fold in folds], ddof=1)
        return means | {"weighted_f1_std": float(spread)}


def _scores(candidate: Candidate, train: LabelledAccounts, test: LabelledAccounts) -> Scores:
    return fit(candidate, train).score(test.table)
