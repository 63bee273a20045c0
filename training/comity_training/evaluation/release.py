"""The release check: is a candidate clearly worse than the bundled models, or than TF-IDF?"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from comity_training import metrics
from comity_training.data.table import Label
from comity_training.evaluation.public import TESTS, Answers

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
        labels, groups = [row.label >= 0.5 for row in rows], [row.key for row in rows]
        ours = candidate.outputs(test, rows)
        values, beaten_by = {"Candidate": test.measure(labels, ours)}, []
        for name, rival in rivals.items():
            theirs = rival.outputs(test, rows)
            values[name] = test.measure(labels, theirs)
            change = metrics.change(test.measure, labels, theirs, ours, groups)
            worse = change.high < 0 if test.sign > 0 else change.low > 0
            # The baseline raises few false flags where it finds little, which is no merit.
            if worse and (test.sign > 0 or name != BASELINE):
                beaten_by.append(name)
        yield Finding(", ".join(sorted({row.source for row in rows})), test.name, values, beaten_by)
