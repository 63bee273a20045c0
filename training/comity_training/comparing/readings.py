"""What one model makes of a file's texts and of the behaviour suite."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from comity.api.detectors import DETECTORS, Sensitivity
from comity.detectors.analyzer import Analyzer
from comity.detectors.verdicts import thresholds_in_use
from comity_training.comparing.texts import Text
from comity_training.data.behaviour import load_behaviour

_TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Readings:
    """A model's answers. Flags are whether a text got the detector's positive label."""

    version: str
    threshold: float
    scores: NDArray[np.float64]
    flags: NDArray[np.bool_]
    assessed: NDArray[np.bool_]
    suite_flags: NDArray[np.bool_]
    """For each of `suite_cases`."""
    texts_per_s: float
    """On the file's texts, or on the suite's if there is no file."""

    def only(self, rows: NDArray[np.bool_]) -> "Readings":
        """Those of some of the file's texts."""
        return replace(
            self, scores=self.scores[rows], flags=self.flags[rows], assessed=self.assessed[rows]
        )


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


def read(
    detector: str, models: Path | None, texts: Sequence[Text], sensitivity: Sensitivity
) -> Readings:
    """Score `texts` and the suite with the models in a folder, without the tone step."""
    analyzer = Analyzer(models)
    info = analyzer.model(DETECTORS[detector].model).info

    def timed(some: Sequence[str]) -> tuple[list[Any], float]:
        began, results = perf_counter(), []
        for start in trange(0, len(some), _TEXTS_AT_ONCE, leave=False, disable=None):
            batch = some[start : start + _TEXTS_AT_ONCE]
            analysis = analyzer.analyze(batch, [detector], tone_step=False, sensitivity=sensitivity)
            results += analysis["results"]
        return results, len(some) / (perf_counter() - began)

    def flags(results: list[Any]) -> NDArray[np.bool_]:
        return np.array(
            [r[detector]["label"] == DETECTORS[detector].positive for r in results], bool
        )

    suite, suite_per_s = timed([text for _, _, text in suite_cases(detector)])
    results, per_s = timed([one.text for one in texts])
    return Readings(
        version=info["version"],
        threshold=thresholds_in_use(info, {}, sensitivity)[detector],
        scores=np.array([result[detector]["score"] for result in results], float),
        flags=flags(results),
        assessed=np.array([result["assessed"] for result in results], bool),
        suite_flags=flags(suite),
        texts_per_s=per_s or suite_per_s,
    )
