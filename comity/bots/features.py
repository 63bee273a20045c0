"""The 45 features of BIMBAS, from an account's activities.

NA, NT, NR and NOR count the activities, their types, repositories and owners, and ORR is NOR / NR.
The rest are five statistics of each distribution below. A run is a stretch in one repository.

Plain Python: on at most 300 activities it is quicker than the calls into an array library.
"""

import math
import operator
from collections import Counter
from collections.abc import Sequence

from comity.api.accounts import DISTRIBUTIONS, FEATURE_NAMES
from comity.bots.activities import Activity

Features = dict[str, float | None]

OPTIONAL_FEATURES = tuple(
    f"{name}_{stat}" for name in ("DAAR", "DCAT") for stat in ("mean", "median", "IQR")
)
"""Missing for an account that never switches repository, or never switches activity type."""

_REQUIRED_FEATURES = tuple(name for name in FEATURE_NAMES if name not in OPTIONAL_FEATURES)
_HOUR = 3600


def compute_features(activities: Sequence[Activity]) -> Features:
    """The features of one or more sorted activities: durations in hours, None where missing."""
    times, types, repositories = zip(*activities, strict=True)
    per_repository, per_type = Counter(repositories), Counter(types)
    types_per_repository = Counter(name for name, _ in set(zip(repositories, types, strict=True)))
    owners = {name.partition("/")[0] for name in per_repository}

    gaps = [(later - earlier) / _HOUR for earlier, later in zip(times, times[1:], strict=False)]
    moves = _switches(repositories)
    runs = list(zip([0, *moves], [*moves, len(times)], strict=True))
    distributions: dict[str, Sequence[float]] = {
        "DCA": gaps,  # The time between consecutive activities.
        "NAR": list(per_repository.values()),  # Activities in each repository.
        "NTR": list(types_per_repository.values()),  # Types in each repository.
        "NCAR": [end - start for start, end in runs],  # Each run's length, and below its duration.
        "DCAR": [(times[end - 1] - times[start]) / _HOUR for start, end in runs],
        "DAAR": [gaps[index - 1] for index in moves],  # The time between runs.
        "DCAT": [gaps[index - 1] for index in _switches(types)],  # The time to switch type.
        "NAT": list(per_type.values()),  # Activities of each type.
    }

    values: list[float | None] = [len(times), len(per_type), len(per_repository), len(owners)]
    values.append(_rounded(len(owners) / len(per_repository)))
    for name in DISTRIBUTIONS:
        values.extend(_statistics(distributions[name]))
    return dict(zip(FEATURE_NAMES, values, strict=True))


def can_be_scored(features: Features) -> bool:
    """False for a single activity, which has no gaps: no model has seen such an account."""
    return all(features[name] is not None for name in _REQUIRED_FEATURES)


def _switches(values: Sequence[str]) -> list[int]:
    """Where each run of equal values starts, apart from the first."""
    return [index for index in range(1, len(values)) if values[index] != values[index - 1]]


def _statistics(values: Sequence[float]) -> Sequence[float | None]:
    """In the order of `STATISTICS`."""
    if not values:
        return None, None, 0.0, 0.0, None
    ordered, count = sorted(values), len(values)
    mean = math.fsum(ordered) / count
    deviation = math.dist(ordered, [mean] * count) / math.sqrt(count - 1) if count > 1 else 0.0
    spread = _quantile(ordered, 0.75) - _quantile(ordered, 0.25)
    return [_rounded(x) for x in (mean, _quantile(ordered, 0.5), deviation, _gini(ordered), spread)]


def _quantile(ordered: Sequence[float], share: float) -> float:
    position = share * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    weight = position % 1
    # From the nearer end, as NumPy does: the last bit decides how a half is rounded.
    if weight < 0.5:
        return below + (above - below) * weight
    return above - (above - below) * (1 - weight)


def _gini(ordered: Sequence[float]) -> float:
    """Inequality among the values that are not zero."""
    positive = [value for value in ordered if value]
    count = len(positive)
    if not count:
        return 0.0
    ranks = range(1 - count, count, 2)
    return math.fsum(map(operator.mul, ranks, positive)) / (count * math.fsum(positive))


def _rounded(value: float) -> float:
    """Three decimals, as NumPy rounded the training data. `round(value, 3)` differs on halves."""
    return round(value * 1000) / 1000
