"""The categories of abuse, on the public sets that label them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from comity_training import metrics
from comity_training.data.rows import Row
from comity_training.evaluation.figures import Classifier, Figure, Verdicts, ask, figure

_LABELLING_SETS = ("civil_comments", "ethos", "hatemoji", "edos", "convabuse")


def evaluate_categories(
    classifier: Classifier, sets: Mapping[str, Sequence[Row]], categories: Collection[str]
) -> Iterator[Figure]:
    """AUC, where a row is positive if half of its raters or more named the category."""
    for name in _LABELLING_SETS:
        rows = [row for row in sets.get(name, ()) if row.categories.keys() & categories]
        asked = [c for c in categories if any(c in row.categories for row in rows)]
        for verdicts in ask(classifier, rows, *asked) if rows else ():
            yield from _auc(verdicts)


def _auc(verdicts: Verdicts) -> Iterator[Figure]:
    category = verdicts.positive
    labelled = verdicts.only(lambda row: category in row.categories)
    judged = [replace(row, label=int(row.categories[category] >= 0.5)) for row in labelled.rows]
    if len({row.label for row in judged}) == 2:
        yield figure(judged, f"{category} AUC", metrics.auc, labelled.scores)
