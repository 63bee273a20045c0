"""A fitted estimator as the plain arrays that `comity.inference.classical` scores with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit


def to_arrays(family: str, estimator: Any) -> tuple[str, dict[str, Any]]:
    """The scorer's name and its arrays. Its output plus `bias` is the estimator's margin."""
    match family:
        case "logistic_regression" | "linear_svm":
            bias = np.ravel(estimator.intercept_)[0]
            return "linear", {"weights": estimator.coef_[0], "bias": bias}
        case "naive_bayes":
            weights = np.diff(estimator.feature_log_prob_, axis=0)[0]
            return "linear", {"weights": weights, "bias": np.diff(estimator.class_log_prior_)[0]}
        case "cart" | "random_forest":
            trees = [tree.tree_ for tree in getattr(estimator, "estimators_", [estimator])]
            leaves = [tree.value[:, 0, 1] / len(trees) for tree in trees]
            return "trees", {**_joined(trees, leaves), "bias": -0.5}
        case "gradient_boosting":
            trees = [tree.tree_ for tree in estimator.estimators_[:, 0]]
            leaves = [tree.value[:, 0, 0] * estimator.learning_rate for tree in trees]
            bias = 0.0 if estimator.init == "zero" else logit(estimator.init_.class_prior_[1])
            return "trees", {**_joined(trees, leaves), "bias": bias}
        case "svm":
            return "kernel", {
                **_by_column(estimator.support_vectors_),
                "weights": estimator.dual_coef_.toarray()[0],
                # Only this attribute holds the number that gamma = "scale" stands for.
                "gamma": estimator._gamma,
                "bias": estimator.intercept_[0],
            }
    return "neighbours", {
        **_by_column(estimator.rows_),
        "labels": estimator.labels_,
        "neighbours": estimator.n_neighbors,
        "bias": -0.5,
    }


def _joined(trees: Sequence[Any], leaves: Sequence[Any]) -> dict[str, Any]:
    """All the trees' nodes in one list."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    offsets = np.repeat(roots, sizes)
    left = np.concatenate([tree.children_left for tree in trees])
    right = np.concatenate([tree.children_right for tree in trees])
    return {
        "roots": roots,
        "left": np.where(left < 0, -1, left + offsets),
        "right": np.where(right < 0, -1, right + offsets),
        "columns": np.concatenate([tree.feature for tree in trees]),
        "cuts": np.concatenate([tree.threshold for tree in trees]),
        "leaves": np.concatenate(leaves),
        "depth": max(tree.max_depth for tree in trees),
    }


def _by_column(matrix: Any) -> dict[str, Any]:
    stored = sparse.csc_array(matrix)
    return {
        "column_starts": stored.indptr,
        "rows": stored.indices,
        "values": stored.data,
        "squared_lengths": stored.power(2).sum(axis=1),
    }
