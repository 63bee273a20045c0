"""What one model makes of a file's texts and of the behaviour suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from comity.api.detectors import DEFAULT_SENSITIVITY, DETECTORS
from comity.detectors.analyzer import Analyzer
from comity.detectors.verdicts import runner_thresholds, verdict
from comity.errors import BadInput
from comity_training.data.behaviour import load_behaviour

_TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Readings:
    """A model's answers. Flags are whether a text got the detector's positive label."""

    version: str
    threshold: float
    scores: NDArray[np.float64]
    flags: NDArray[np.bool_]
    suite_flags: NDArray[np.bool_]
    """For each of `suite_cases`."""
    texts_per_s: float
    """On the file's texts, or on the suite's if there is no file."""


def suite_cases(detector: str) -> list[tuple[str, bool, str]]:
    """The kind, the expected flag and the text of each case that says something of `detector`."""
    if detector == "civility_given_tone":
        # It shares its labels with `incivility`, which is what the suite means by them.
        return []
    one = DETECTORS[detector]
    # What is not toxic is in no category of toxicity either.
    negative = "not_toxic" if one.model == "toxicity" else one.negative
    return [
        (case.kind, one.positive in case.expected, case.text)
        for case in load_behaviour()
        if case.expected & {one.positive, negative}
    ]


class Reader:
    """One detector of the models in a folder, or of the bundled ones. It has no tone step."""

    def __init__(
        self, detector: str, models: Path | None, sensitivity: str = DEFAULT_SENSITIVITY
    ) -> None:
        self._detector = detector
        self._model = Analyzer(models).model(DETECTORS[detector].model)
        self._version = self._model.info["version"]
        thresholds = runner_thresholds(self._model.info, {}, sensitivity)
        if detector not in thresholds:
            raise BadInput(f"model {self._version} was not trained for the detector {detector!r}")
        self._threshold = thresholds[detector]

    def read(self, texts: Sequence[str]) -> Readings:
        """Score `texts` and the suite."""
        suite = [text for _, _, text in suite_cases(self._detector)]
        _, suite_flags, suite_per_s = self._score(suite)
        scores, flags, per_s = self._score(texts)
        return Readings(
            self._version, self._threshold.english, scores, flags, suite_flags, per_s or suite_per_s
        )

    def _score(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.bool_], float]:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        began = perf_counter()
        verdicts = [
            verdict(self._detector, output, self._threshold)
            for start in tqdm(starts, self._version, leave=False, disable=None)
            for output in self._model.read(texts[start : start + _TEXTS_AT_ONCE])
        ]
        per_s = len(texts) / (perf_counter() - began) if texts else 0.0
        positive = DETECTORS[self._detector].positive
        scores = np.array([one["score"] for one in verdicts], float)
        return scores, np.array([one["label"] == positive for one in verdicts], bool), per_s
