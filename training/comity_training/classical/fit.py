"""Fitting, calibrating and thresholding a classical model. Nothing here is given fold 0."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from tqdm import tqdm

from comity.api.detectors import TONE_STEP
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.inference.classical import terms_of
from comity.text import prepare
from comity_training import metrics
from comity_training.classical.families import balance, fit_family, margins
from comity_training.classical.recipe import ClassicalRecipe
from comity_training.data.rows import Row
from comity_training.encoder.thresholds import best_f1

_MAX_LOST_AT_TONE_STEP = 0.01


class Prepared(NamedTuple):
    """The rows that have prose, and each one's sentences."""

    rows: list[Row]
    sentences: list[list[str]]
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Fitted:
    """A model as scikit-learn holds it: the source that an export must agree with."""

    recipe: ClassicalRecipe
    vectorizer: Any
    estimator: Any
    parameters: dict[str, Any]
    calibration: tuple[float, float] = (1.0, 0.0)
    thresholds: dict[str, float] = field(default_factory=dict)

    def margins(self, texts: Sequence[list[str]]) -> NDArray[np.float64]:
        """The margin of each text's worst sentence."""
        matrix = self.vectorizer.transform([[one] for sentences in texts for one in sentences])
        starts = np.cumsum([0, *map(len, texts)])[:-1]
        return np.maximum.reduceat(margins(self.estimator, matrix), starts)

    def logits(self, texts: Sequence[list[str]]) -> NDArray[np.float64]:
        """The same, calibrated."""
        slope, shift = self.calibration
        return slope * self.margins(texts) + shift


def prepared(rows: Sequence[Row], purpose: str) -> Prepared:
    """Rows as the served model reads them. Both classes must be among them."""
    read = [
        (row, sentences)
        for row in tqdm(rows, f"reading for {purpose}", leave=False, disable=None)
        if (sentences := prepare(row.text).sentence_texts())
    ]
    labels = np.array([row.label for row, _ in read], np.int64)
    if len(set(labels)) < 2:
        raise BadInput(
            f"after the split, {labels.sum()} positive and {len(labels) - labels.sum()} negative "
            f"texts are left for {purpose}; label more, since it needs some of each"
        )
    return Prepared([row for row, _ in read], [sentences for _, sentences in read], labels)


def fit(recipe: ClassicalRecipe, train: Prepared, validation: Prepared) -> Fitted:
    """Learn from whole texts, and choose all else by the validation texts' worst sentences."""
    vectorizer = TfidfVectorizer(
        analyzer=partial(terms_of, ngrams=recipe.ngrams),
        sublinear_tf=True,
        min_df=recipe.min_count,
        max_features=recipe.max_terms,
    )
    try:
        matrix = vectorizer.fit_transform(train.sentences)
    except ValueError as error:
        raise BadInput(f"no word is in {recipe.min_count} texts; lower min_count") from error
    # A text without a known term would be the nearest neighbour of almost every other.
    kept = matrix.getnnz(axis=1) > 0
    if len(set(train.labels[kept])) < 2:
        raise BadInput(f"one class has no word that is in {recipe.min_count} texts; label more")
    matrix, labels = balance(matrix[kept], train.labels[kept], recipe.balancing, recipe.seed)

    grid = ParameterGrid(recipe.grids.get(recipe.model, {}))
    candidates = (
        Fitted(recipe, vectorizer, fit_family(recipe.model, one, matrix, labels, recipe.seed), one)
        for one in tqdm(grid, recipe.model, leave=False, disable=None)
    )
    best = max(
        candidates,
        key=lambda one: metrics.auc(validation.labels, one.margins(validation.sentences)),
    )
    best = replace(best, calibration=_platt(best.margins(validation.sentences), validation.labels))
    logits = best.logits(validation.sentences)
    return replace(best, thresholds=_thresholds(recipe.detector, validation.labels, logits))


def _platt(values: NDArray[np.float64], labels: NDArray[np.int64]) -> tuple[float, float]:
    """A slope and a shift. Standardising first lets one penalty suit every family's scale."""
    centre, spread = values.mean(), values.std() or 1.0
    curve = LogisticRegression().fit(((values - centre) / spread)[:, None], labels)
    # The worst sentence must stay the one with the highest score.
    slope = max(curve.coef_[0, 0], 0.1) / spread
    return float(slope), float(curve.intercept_[0] - slope * centre)


def _thresholds(
    detector: str, labels: NDArray[np.int64], logits: NDArray[np.float64]
) -> dict[str, float]:
    is_tone = detector == "tone"
    cut = best_f1(logits, labels.astype(float), both_classes=is_tone)
    thresholds = {MAIN_HEAD[detector]: cut}
    if is_tone:
        step = np.quantile(expit(logits[labels == 1]), _MAX_LOST_AT_TONE_STEP, method="lower")
        thresholds[TONE_STEP] = min(int(step * 1e4) / 1e4, cut)  # Served scores have four decimals.
    return thresholds
