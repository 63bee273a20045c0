"""Whether an uncivil message follows within the next three, from the incivility so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from comity.artifacts import Manifest, damaged, verified_copy
from comity.threads.scores import Analysed, Score, counts, share_out

NAME = "threads"
KIND = "escalation"
WEIGHTS = "escalation.json"


def age_weights(count: int, decay: float) -> NDArray[np.float64]:
    """Rows that turn `count` scores into the latest, their fading mean and their plain mean."""
    ages = np.arange(count)[::-1]
    weights = np.stack([ages == 0, decay**ages, np.ones(count)]).astype(np.float64)
    return weights / weights.sum(axis=1, keepdims=True)


class Forecast(BaseModel):
    """A logistic regression on the three summaries of `age_weights`.

    No weight is negative, so more incivility never lowers the forecast.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    bias: float
    latest: float = Field(ge=0)
    recent: float = Field(0.0, ge=0)
    overall: float = Field(0.0, ge=0)
    decay: float = Field(0.5, gt=0, le=1)

    @property
    def source(self) -> Literal["model", "latest_message"]:
        """Without a weight on the history, this is the baseline of the latest message alone."""
        return "model" if self.recent or self.overall else "latest_message"

    def score(self, incivility: Sequence[float | None]) -> Score:
        """From each message's score in the order of time; None for one that was not read."""
        said = [index for index, score in enumerate(incivility) if score is not None]
        terms = np.zeros(len(incivility))
        if said:
            weights = [self.latest, self.recent, self.overall] @ age_weights(len(said), self.decay)
            terms[said] = weights * np.array([incivility[index] for index in said])
        baseline = _logistic(self.bias)
        rise = _logistic(self.bias + float(terms.sum())) - baseline
        return Score(baseline, share_out(rise, terms.tolist()))


def incivility_of(analysis: Analysed) -> float | None:
    """A message as `Forecast.score` takes it. A pasted log does not cool a thread down."""
    return analysis["incivility"]["score"] if counts(analysis) else None


@dataclass(frozen=True)
class EscalationModel:
    """A verified model folder."""

    manifest: Manifest
    forecast: Forecast

    @classmethod
    def load(cls, folder: Path) -> "EscalationModel":
        """`BadArtifact` names what is wrong with the folder."""
        with verified_copy(folder) as (copy, manifest):
            if (
                manifest.kind != KIND
                or WEIGHTS not in manifest.files
                or KIND not in manifest.thresholds
            ):
                reason = f"it is not an escalation model; name its folder {manifest.name!r}"
                raise damaged(folder, reason)
            weights = (copy / WEIGHTS).read_bytes()
        try:
            return cls(manifest, Forecast.model_validate_json(weights))
        except ValidationError as error:
            raise damaged(folder, f"{WEIGHTS}: {error.errors()[0]['msg']}") from error


def _logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
