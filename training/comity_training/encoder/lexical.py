"""Fitting the lexical model: logistic regression on the hashed n-grams that serving reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from comity.inference.lexical import ROWS, WEIGHT_UNIT, features

_PENALTY = 0.2
_ITERATIONS = 80
_SENTENCES_AT_ONCE = 2000


def ngram_matrix(sentences: Sequence[str]) -> Any:
    """A sparse row for each sentence. Its product with some weights is what serving computes."""
    blocks = []
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        rows, bounds = features(sentences[start : start + _SENTENCES_AT_ONCE])
        lengths = np.diff(bounds)
        owners = np.broadcast_to(np.repeat(np.arange(len(lengths)), lengths), rows.shape)[rows > 0]
        values = (lengths**-0.5).astype(np.float32)[owners]
        blocks.append(sparse.csr_array((values, (owners, rows[rows > 0])), (len(lengths), ROWS)))
    return sparse.vstack(blocks, "csr")


def rarity(matrix: Any) -> NDArray[np.float32]:
    """Each n-gram's inverse document frequency, near 1. A rare one may then weigh more."""
    counts = np.bincount(matrix.indices, minlength=ROWS)
    return (np.log((matrix.shape[0] + 1) / (counts + 1)) / 8 + 0.1).astype(np.float32)


def logistic_regression(
    matrix: Any, targets: NDArray[Any], penalty: float, weights: Any = 1.0, offsets: Any = 0.0
) -> NDArray[np.float32]:
    """Coefficients for targets that are probabilities, which scikit-learn does not take.

    `weights` weighs the rows, and `offsets` is added to their logits.
    """

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = (matrix @ point.astype(np.float32)).astype(float) + offsets
        value = (weights * (np.logaddexp(0, logits) - targets * logits)).sum()
        slope = matrix.T @ (weights * (expit(logits) - targets)).astype(np.float32)
        return value + penalty * point @ point / 2, slope + penalty * point

    start = np.zeros(matrix.shape[1])
    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.astype(np.float32)


def as_stored(weights: NDArray[Any]) -> NDArray[np.int16]:
    """In the whole units that serving adds up."""
    return np.clip(np.round(weights / WEIGHT_UNIT), -32767, 32767).astype(np.int16)


def fit_lexical(
    sentences: Sequence[str], columns: Sequence[tuple[NDArray[Any], Any]]
) -> tuple[NDArray[np.int16], list[float]]:
    """The weights and biases of a model whose columns fit these logits, with these row weights."""
    matrix = ngram_matrix(sentences)
    scales = rarity(matrix)
    # An n-gram that training saw only once or twice would only learn that sentence by heart.
    used = np.flatnonzero(np.bincount(matrix.indices, minlength=ROWS) > 2)
    matrix = matrix[:, used] @ sparse.diags_array(scales[used])
    matrix = sparse.hstack([matrix, np.ones((len(sentences), 1), np.float32)], "csr")
    found = np.stack(
        [logistic_regression(matrix, expit(logits), _PENALTY, rows) for logits, rows in columns], 1
    )
    weights = np.zeros((ROWS, len(columns)))
    weights[used] = found[:-1] * scales[used, None]
    return as_stored(weights), [round(float(bias), 4) for bias in found[-1]]
