"""From accounts to a classifier's input. Training and serving share this."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from comity.api.accounts import FEATURE_NAMES
from comity.bots.features import OPTIONAL_FEATURES, Features
from comity.bots.logins import LOGIN_FEATURES, login_features

COLUMNS = (*FEATURE_NAMES, *LOGIN_FEATURES)
FeatureMatrix = NDArray[np.float64]
"""One row an account, in the order of `COLUMNS`, with NaN where a feature is missing."""


def tabulate(logins: Sequence[str], features: Sequence[Features]) -> FeatureMatrix:
    """Everything that any model may read about these accounts."""
    rows = [
        [values[name] for name in FEATURE_NAMES] + login_features(login)
        for login, values in zip(logins, features, strict=True)
    ]
    return np.array(rows, dtype=np.float64).reshape(len(rows), len(COLUMNS))


class Inputs(BaseModel):
    """What one model reads: the `config` of its manifest.

    The input is a flag for each of `imputed` that is missing, then those features with the
    training median in place of a missing value, then the `plain` ones.
    """

    model_config = ConfigDict(frozen=True)

    imputed: list[tuple[str, FiniteFloat]]
    plain: list[str]

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        unknown = {name for name, _ in self.imputed} - set(OPTIONAL_FEATURES)
        unknown |= set(self.plain) - (set(COLUMNS) - set(OPTIONAL_FEATURES))
        if unknown:
            raise ValueError(f"this release cannot supply {', '.join(sorted(unknown))}")
        return self

    @property
    def sources(self) -> list[str]:
        """The feature behind each column of the input."""
        return [name for name, _ in self.imputed] * 2 + self.plain

    def encode(self, table: FeatureMatrix) -> NDArray[np.float32]:
        optional = table[:, [COLUMNS.index(name) for name, _ in self.imputed]]
        missing = np.isnan(optional)
        filled = np.where(missing, [median for _, median in self.imputed], optional)
        plain = table[:, [COLUMNS.index(name) for name in self.plain]]
        return np.hstack([missing, filled, plain]).astype(np.float32)
