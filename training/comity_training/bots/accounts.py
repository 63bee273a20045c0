"""Labelled accounts, and the public set that the BIMBAS authors labelled."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from comity.api.accounts import FEATURE_NAMES, STATISTICS
from comity.bots.features import Features
from comity.bots.inputs import COLUMNS, FeatureMatrix, tabulate
from comity_training.data.published import read_records

_PUBLISHED_PREFIXES = (
    "consecutive_activity_time",
    "activity_per_repo",
    "activity_type_per_repo",
    "continuous_activity_repo",
    "time_spent_in_repo",
    "time_to_switch_repo",
    "time_to_switch_act_type",
    "activity_per_act_type",
)
PUBLISHED_COLUMNS = dict(
    zip(
        FEATURE_NAMES,
        [
            "feat_num_activities",
            "feat_num_activity_type",
            "feat_repos",
            "feat_owner",
            "feat_ratio_owner_repo",
            *(
                f"{prefix}_{statistic.replace('median', '50%')}"
                for prefix in _PUBLISHED_PREFIXES
                for statistic in STATISTICS
            ),
        ],
        strict=True,
    )
)
"""Each feature's column in the paper's files."""


@dataclass(frozen=True)
class LabelledAccounts:
    """One row an account. A label is 1 for a bot and 0 for a human."""

    logins: list[str]
    table: FeatureMatrix
    labels: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Sequence[tuple[str, Features, bool]]) -> Self:
        """From each account's login, features and whether it is a bot."""
        logins = [row[0] for row in rows]
        labels = np.array([row[2] for row in rows], dtype=np.int64)
        return cls(logins, tabulate(logins, [row[1] for row in rows]), labels)

    def __len__(self) -> int:
        return len(self.logins)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.logins + other.logins,
            np.vstack([self.table, other.table]),
            np.concatenate([self.labels, other.labels]),
        )

    def take(self, rows: ArrayLike) -> Self:
        """The rows at some positions, or those where a mask is true."""
        chosen = np.arange(len(self))[np.asarray(rows)]
        return type(self)([self.logins[i] for i in chosen], self.table[chosen], self.labels[chosen])

    def column(self, feature: str) -> NDArray[np.float64]:
        return self.table[:, COLUMNS.index(feature)]

    def digest(self) -> str:
        """Changes with any value, label or the order of the rows."""
        return hashlib.sha256(self.table.tobytes() + self.labels.tobytes()).hexdigest()


def load_public(data_dir: Path, part: Literal["train", "test"]) -> LabelledAccounts:
    """The paper's own split: 1,290 accounts for training and 860 for testing."""
    labels = {
        record["contributor"]: record["bot"] == "1"
        for record in read_records(data_dir, f"bimbas/data/{part}_label.csv")
    }
    rows = []
    for record in read_records(data_dir, f"bimbas/data/{part}_feat.csv"):
        features = {
            name: float(record[column]) if record[column] else None
            for name, column in PUBLISHED_COLUMNS.items()
        }
        rows.append((record["contributor"], features, labels[record["contributor"]]))
    return LabelledAccounts.of(rows)
