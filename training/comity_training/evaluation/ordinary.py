"""What each sensitivity costs in ordinary traffic, and how much rudeness it finds."""

import operator
from collections.abc import Iterator, Sequence

import numpy as np

from comity.api.detectors import SENSITIVITIES
from comity.detectors.analyzer import Analyzer
from comity.detectors.verdicts import thresholds_in_use
from comity_training.data.rows import Row
from comity_training.evaluation.figures import Figure, Verdicts, ask, figure, share

_DETECTORS = ("incivility", "toxicity")
_FLAGGED_SHARE = 0.01


def evaluate_ordinary(
    analyzer: Analyzer, calm: Sequence[Row], heated: Sequence[Row]
) -> Iterator[Figure]:
    """`heated` has labels for incivility. A flag is either `uncivil` or `toxic`."""
    rude = [row for row in heated if row.label]
    ordinary, found = (ask(analyzer, rows, *_DETECTORS) for rows in (calm, rude))
    for sensitivity in SENSITIVITIES:
        # Scores do not depend on the sensitivity, so the texts are read once.
        cuts = [
            thresholds_in_use(analyzer.model(name).info, {}, sensitivity)[name]
            for name in _DETECTORS
        ]
        yield figure(calm, f"flagged, {sensitivity}", share, _flags(ordinary, cuts))
        yield figure(rude, f"uncivil comments flagged, {sensitivity}", share, _flags(found, cuts))
    cut = np.quantile(ordinary[0].scores, 1 - _FLAGGED_SHARE)
    name = f"uncivil comments found at the threshold that flags {_FLAGGED_SHARE:.0%} of calm ones"
    yield figure(rude, name, share, np.array(found[0].scores) > cut)
    yield ordinary[1].of_labels("called toxic", share)


def _flags(verdicts: Sequence[Verdicts], thresholds: Sequence[float]) -> list[bool]:
    rows = zip(*(one.scores for one in verdicts), strict=True)
    return [any(map(operator.ge, scores, thresholds)) for scores in rows]
