"""The paper's seven classifier types, each behind the imputation of missing values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from comity.bots.features import OPTIONAL_FEATURES
from comity.bots.inputs import FeatureMatrix, Inputs
from comity.errors import BadInput
from comity_training.bots.accounts import LabelledAccounts


def _scaled(estimator: Any) -> Any:
    """The features run from fractions to thousands of hours, which only trees do not mind."""
    return make_pipeline(StandardScaler(), estimator)


CLASSIFIERS: dict[str, Callable[..., Any]] = {
    "gradient_boosting": lambda seed, **kw: GradientBoostingClassifier(random_state=seed, **kw),
    "random_forest": lambda seed, **kw: RandomForestClassifier(random_state=seed, **kw),
    "xgboost": lambda seed, **kw: XGBClassifier(random_state=seed, n_jobs=1, **kw),
    "decision_tree": lambda seed, **kw: DecisionTreeClassifier(random_state=seed, **kw),
    "linear_discriminant": lambda seed, **kw: _scaled(LinearDiscriminantAnalysis(**kw)),
    "svm": lambda seed, **kw: _scaled(CalibratedClassifierCV(SVC(**kw), cv=3, ensemble=False)),
    "naive_bayes": lambda seed, **kw: _scaled(GaussianNB(**kw)),
}


@dataclass(frozen=True)
class Candidate:
    """Everything that decides a fit, apart from the accounts."""

    classifier: str
    parameters: Mapping[str, Any]
    features: Sequence[str]
    seed: int


@dataclass(frozen=True)
class Fitted:
    """A scikit-learn estimator, with the inputs that it was fitted on."""

    inputs: Inputs
    estimator: Any

    def score(self, table: FeatureMatrix) -> NDArray[np.float64]:
        """Each row's probability of being a bot."""
        probabilities = self.estimator.predict_proba(self.inputs.encode(table))
        return np.asarray(probabilities[:, 1], dtype=np.float64)


def fit(candidate: Candidate, accounts: LabelledAccounts) -> Fitted:
    """Medians for missing values come from `accounts` alone, so a fold's test rows stay unseen."""
    inputs = Inputs(
        imputed=[
            (name, _median(accounts.column(name)))
            for name in candidate.features
            if name in OPTIONAL_FEATURES
        ],
        plain=[name for name in candidate.features if name not in OPTIONAL_FEATURES],
    )
    try:
        estimator = CLASSIFIERS[candidate.classifier](candidate.seed, **candidate.parameters)
        estimator.fit(inputs.encode(accounts.table), accounts.labels)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise BadInput(f"cannot fit {candidate.classifier}: {error}") from error
    return Fitted(inputs, estimator)


def _median(values: NDArray[np.float64]) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else 0.0
