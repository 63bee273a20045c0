"""Classical models on TF-IDF and conversational features, with a nested grid search."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import MinMaxScaler
from tqdm import tqdm

from comity.errors import BadInput
from comity_training.classical import families
from comity_training.metrics import nmcc
from comity_training.research.papers.corpus import Sample
from comity_training.research.papers.eda import augment, eda_settings
from comity_training.research.papers.incivility_text import stems
from comity_training.research.papers.task import Choice, Settings, Task, labels_of


class Matrices(NamedTuple):
    """Training rows after augmentation and balancing, and held-out rows as they are."""

    train: Any
    labels: Any
    held_out: Any


def choose(task: Task) -> Choice:
    """The EDA setting, n-gram length and parameters with the best mean nMCC on inner folds."""
    experiment = task.condition.experiment
    inputs = [
        {"eda": eda, "ngrams": ngrams}
        for eda, ngrams in product(eda_settings(experiment.eda), experiment.ngrams)
    ]
    grid = list(ParameterGrid(experiment.model_dump()["grids"].get(task.condition.model, {})))
    if len(inputs) == len(grid) == 1:
        return Choice({**inputs[0], "parameters": grid[0]})

    folds = task.inner(experiment.inner_folds)
    choices = []
    for settings in tqdm(inputs, "grid search", leave=False, disable=None):
        results = [
            task.journal.remember(
                ["grid", task.number, number, settings], partial(_try_grid, *fold, settings, grid)
            )
            for number, fold in enumerate(folds)
        ]
        choices += [
            Choice({**settings, "parameters": parameters}, float(mean))
            for parameters, mean in zip(grid, np.mean(results, axis=0), strict=True)
        ]
    return max(choices, key=lambda choice: choice.nmcc)


def margins(task: Task, settings: Settings, test: Sequence[Sample]) -> NDArray[Any]:
    """Fit on all training rows, and score the test rows."""
    return _fit_and_score(task, settings["parameters"], build_matrices(task, settings, test))


def build_matrices(task: Task, settings: Settings, held_out: Sequence[Sample]) -> Matrices:
    """The vocabulary, its weights and the features' ranges all come from the training rows."""
    experiment = task.condition.experiment
    is_toxicr = experiment.paper == "toxicr"
    train = augment(task.train, settings["eda"], task.seed)
    vectorizer = TfidfVectorizer(
        preprocessor=lambda sample: f"{sample.previous} {sample.text}",
        tokenizer=str.split if is_toxicr else stems,
        token_pattern=None,
        ngram_range=(1, settings["ngrams"]),
        min_df=experiment.min_count,
        # As in ToxiCR's published code.
        sublinear_tf=is_toxicr,
        max_df=0.5 if is_toxicr else 1.0,
    )
    try:
        parts = [vectorizer.fit_transform(train), vectorizer.transform(held_out)]
    except ValueError as error:
        raise BadInput(f"no word is left with min_count = {experiment.min_count}") from error

    # The platforms' files differ in their features, so only those that every row has are used.
    everyone = (*task.train, *held_out)
    if names := sorted(set.intersection(*(set(sample.features) for sample in everyone))):
        values = [
            [[s.features[name] for name in names] for s in part] for part in (train, held_out)
        ]
        scaler = MinMaxScaler(clip=True).fit(values[0])
        # ToxiCR's one feature is a small count, which scaling by its rare maximum would drown.
        extras = [np.array(part) if is_toxicr else scaler.transform(part) for part in values]
        parts = [sparse.hstack(pair, format="csr") for pair in zip(parts, extras, strict=True)]
    balanced = families.balance(parts[0], labels_of(train), task.condition.balancing, task.seed)
    return Matrices(*balanced, parts[1])


def _try_grid(
    task: Task, validation: Sequence[Sample], settings: Settings, grid: list[dict[str, Any]]
) -> list[float]:
    matrices = build_matrices(task, settings, validation)
    labels = labels_of(validation)
    return [nmcc(labels, _fit_and_score(task, parameters, matrices) > 0) for parameters in grid]


def _fit_and_score(task: Task, parameters: dict[str, Any], matrices: Matrices) -> NDArray[Any]:
    model = task.condition.model
    estimator = families.fit_family(model, parameters, matrices.train, matrices.labels, task.seed)
    return families.margins(estimator, matrices.held_out)
