"""The classical model families of both papers, and class balancing, on sparse matrices."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from comity.errors import BadInput

Family = Literal[
    "cart",
    "knn",
    "logistic_regression",
    "naive_bayes",
    "random_forest",
    "svm",
    "linear_svm",
    "gradient_boosting",
]
Balancing = Literal["none", "oversampling", "undersampling", "smote"]


class OrderedNeighbours(KNeighborsClassifier):
    """Nearest neighbours in which the negative one of two equally distant rows wins.

    A text is equally far from all rows that it shares no word with, and scikit-learn leaves the
    winner unspecified. One more column, too small to change any other order, decides.
    """

    def fit(self, matrix: Any, labels: ArrayLike) -> Self:
        self.labels_ = np.asarray(labels)
        self.rows_ = sparse.hstack([matrix, self.labels_[:, None] * 1e-5], format="csr")
        return super().fit(self.rows_, labels)

    def predict_proba(self, matrix: Any) -> Any:
        negative = sparse.csr_matrix((matrix.shape[0], 1))
        return super().predict_proba(sparse.hstack([matrix, negative], format="csr"))


FAMILIES: dict[str, Callable[[], Any]] = {
    "cart": DecisionTreeClassifier,
    "knn": OrderedNeighbours,
    "logistic_regression": partial(LogisticRegression, max_iter=1000),
    "naive_bayes": MultinomialNB,
    "random_forest": RandomForestClassifier,
    "svm": SVC,
    "linear_svm": LinearSVC,
    "gradient_boosting": GradientBoostingClassifier,
}


def _known_parameters(grids: dict[str, Any]) -> dict[str, Any]:
    for family, grid in grids.items():
        known = FAMILIES[family]().get_params()
        if unknown := set(grid) - set(known):
            raise ValueError(f"{family} has no {min(unknown)!r}, only {', '.join(known)}")
    return grids


Grids = Annotated[
    dict[Family, dict[str, Annotated[list[Any], Field(min_length=1)]]],
    AfterValidator(_known_parameters),
]
"""In a recipe: for each family, the values to try for some of its parameters."""


def fit_family(
    family: str, parameters: Mapping[str, Any], matrix: Any, labels: ArrayLike, seed: int
) -> Any:
    """A fitted estimator. `parameters` have scikit-learn's names."""
    estimator = FAMILIES[family]()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    if len(labels := np.asarray(labels)) < parameters.get("n_neighbors", 0):
        raise BadInput(f"knn wants more neighbours than the {len(labels)} training rows")
    try:
        return estimator.set_params(**parameters).fit(matrix, labels)
    except ValueError as error:
        raise BadInput(f"{family} cannot be fitted with {dict(parameters)}: {error}") from error


def margins(estimator: Any, matrix: Any) -> NDArray[np.float64]:
    """How far each row lies on the positive side: log-odds, distance, or votes above a half."""
    if isinstance(estimator, MultinomialNB):
        return np.diff(estimator.predict_joint_log_proba(matrix))[:, 0]
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(matrix)
    return estimator.predict_proba(matrix)[:, 1] - 0.5


def balance(matrix: Any, labels: ArrayLike, method: Balancing, seed: int) -> tuple[Any, Any]:
    """Rows and labels with both classes equally large. Give it training rows only."""
    labels = np.asarray(labels)
    if method == "none":
        return matrix, labels
    if method == "smote":
        rarer = int(np.bincount(labels).min())
        if rarer < 2:
            raise BadInput("SMOTE needs two training rows of each class")
        return SMOTE(k_neighbors=min(5, rarer - 1), random_state=seed).fit_resample(matrix, labels)
    sampler = RandomOverSampler if method == "oversampling" else RandomUnderSampler
    return sampler(random_state=seed).fit_resample(matrix, labels)
