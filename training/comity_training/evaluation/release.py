"""The release check: is a candidate clearly worse than the bundled models, or than TF-IDF?"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from comity_training import metrics
from comity_training.data.table import Label
from comity_training.evaluation.public import TESTS, Answers, Test

BASELINE = "TF-IDF"


class Finding(NamedTuple):
    """One figure of the candidate and of each rival, and the rivals that clearly beat it."""

    data: str
    measure: str
    values: dict[str, float]
    beaten_by: list[str]


def check(
    candidate: Answers,
    rivals: Mapping[str, Answers],
    table: Sequence[Label],
    detectors: Collection[str],
) -> Iterator[Finding]:
    """A rival is clearly better when the whole 95% interval of the paired difference says so."""
    for test in TESTS:
        if not test.sign or test.detector not in detectors or not (rows := test.rows(table)):
            continue

        def gain(labels: ArrayLike, outputs: ArrayLike, test: Test = test) -> float:
            ours, theirs = np.asarray(outputs).T
            return test.sign * (test.measure(labels, ours) - test.measure(labels, theirs))

        labels, groups = [row.label >= 0.5 for row in rows], [row.key for row in rows]
        ours = candidate.outputs(test, rows)
        values, beaten_by = {"Candidate": test.measure(labels, ours)}, []
        for name, rival in rivals.items():
            theirs = rival.outputs(test, rows)
            values[name] = test.measure(labels, theirs)
            # The baseline raises few false flags where it finds little, which is no merit.
            counts = test.sign > 0 or name != BASELINE
            if counts and metrics.bootstrap(gain, labels, np.c_[ours, theirs], groups).high < 0:
                beaten_by.append(name)
        yield Finding(", ".join(sorted({row.source for row in rows})), test.name, values, beaten_by)
