"""Whether a flagged message follows within the next three, from the incivility so far."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from comity.artifacts import damaged, verified_copy
from comity.threads.scores import Analysed, Score, grade_of, share_out

NAME = "threads"
KIND = "escalation"
WEIGHTS = "escalation.json"


class Forecast(BaseModel):
    """A logistic regression on the latest message, a mean that fades with age, and the plain mean.

    No weight is negative, so more incivility never lowers the forecast.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    bias: float
    latest: float = Field(default=0.0, ge=0)
    recent: float = Field(default=0.0, ge=0)
    overall: float = Field(default=0.0, ge=0)
    decay: float = Field(default=0.5, gt=0, le=1)
    calm_start: float = Field(default=0.0, ge=0)
    """The means count this many calm messages too, so that a first message is weak evidence."""
    reads: Literal["incivility", "grade"] = "incivility"

    @property
    def source(self) -> Literal["model", "latest_message"]:
        """Without a weight on the history, the forecast rests on the latest message alone."""
        return "model" if self.recent or self.overall else "latest_message"

    def of(self, analyses: Sequence[Analysed]) -> Score:
        """The forecast after these messages, which are in the order of time."""
        return self.score(self.signals(analyses))

    def signals(self, analyses: Sequence[Analysed]) -> list[float | None]:
        """Each message from 0 to 1, or None if it was not read: a pasted log calms nobody."""
        return [self._signal(analysis) if analysis["assessed"] else None for analysis in analyses]

    def _signal(self, analysis: Analysed) -> float:
        if self.reads == "incivility":
            return float(analysis["incivility"]["score"])
        # The square root lets several curt messages outweigh a single outburst.
        return math.sqrt(grade_of(analysis) / 5)

    def terms(self, signals: Sequence[float | None]) -> NDArray[np.float64]:
        """What each message adds to the log-odds."""
        said = [index for index, signal in enumerate(signals) if signal is not None]
        terms = np.zeros(len(signals))
        if said:
            ages = np.arange(len(said))[::-1]
            fading = self.decay**ages
            weights = (
                self.latest * (ages == 0)
                + self.recent * fading / (fading.sum() + self.calm_start)
                + self.overall / (len(said) + self.calm_start)
            )
            terms[said] = weights * np.array([signals[index] for index in said])
        return terms

    def score(self, signals: Sequence[float | None]) -> Score:
        """The probability, with its rise shared among the messages."""
        terms, baseline = self.terms(signals), _logistic(self.bias)
        rise = _logistic(self.bias + float(terms.sum())) - baseline
        return Score(baseline, share_out(rise, terms.tolist()))


class EscalationModel:
    """A verified model folder. `BadArtifact` names what is wrong with it."""

    def __init__(self, folder: Path) -> None:
        with verified_copy(folder) as (copy, manifest):
            is_whole = WEIGHTS in manifest.files and KIND in manifest.thresholds
            if manifest.kind != KIND or not is_whole:
                reason = f"it is not an escalation model; name its folder {manifest.name!r}"
                raise damaged(folder, reason)
            weights = (copy / WEIGHTS).read_bytes()
        self.manifest = manifest
        try:
            self.forecast = Forecast.model_validate_json(weights)
        except ValidationError as error:
            raise damaged(folder, f"{WEIGHTS}: {error.errors()[0]['msg']}") from error


def _logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
