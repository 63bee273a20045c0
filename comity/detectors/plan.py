"""Which models read which texts, and how their readings become an analysis.

The analyzer and the gateway both follow a `Plan`, so they cannot disagree. Each runs the models
that `next_step` names until it names none, and then calls `assemble` to apply the thresholds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, cast

from comity.api.texts import Analysis, TextResult
from comity.errors import BadInput
from comity.inference.model import ModelInfo, Reading


class Detector(NamedTuple):
    """The model and head behind a detector, and its two labels."""

    model: str
    head: str
    positive: str
    negative: str


DETECTORS = {
    "tone": Detector("tone", "tone_bearing", "tone_bearing", "technical"),
    "incivility": Detector("incivility", "uncivil", "uncivil", "civil"),
    "toxicity": Detector("toxicity", "toxic", "toxic", "not_toxic"),
    "discrimination": Detector(
        "toxicity", "discriminatory", "discriminatory", "not_discriminatory"
    ),
    "usefulness": Detector("incivility", "useful", "useful", "not_useful"),
}
DEFAULT_DETECTORS = ("tone", "incivility", "toxicity")
TONE_STEP = "tone_step"
THRESHOLD_NAMES = (*DETECTORS, TONE_STEP)


def thresholds_in_use(info: ModelInfo, overrides: Mapping[str, float]) -> dict[str, float]:
    """A model's thresholds under their public names, with `overrides` applied."""
    own = {
        name: info["thresholds"][detector.head]
        for name, detector in DETECTORS.items()
        if detector.model == info["name"] and detector.head in info["thresholds"]
    }
    if "tone" in own:
        # Whatever is called tone-bearing passes the tone step.
        step = info["thresholds"].get(TONE_STEP, own["tone"])
        own[TONE_STEP] = min(step, overrides.get("tone", own["tone"]))
    return {name: overrides.get(name, value) for name, value in own.items()}


@dataclass(frozen=True)
class Plan:
    """One request's detectors. Without `tone_step`, incivility is judged for every text."""

    detectors: Sequence[str] = DEFAULT_DETECTORS
    thresholds: Mapping[str, float] = field(default_factory=dict)
    tone_step: bool = True

    def __post_init__(self) -> None:
        if not self.detectors:
            raise BadInput(f"detectors is empty; choose from {', '.join(DETECTORS)}")
        for index, name in enumerate(self.detectors):
            if name not in DETECTORS:
                raise BadInput(f"detectors[{index}] is unknown; choose from {', '.join(DETECTORS)}")
        for name, value in self.thresholds.items():
            if name not in THRESHOLD_NAMES:
                raise BadInput(f"thresholds has an unknown name; use {', '.join(THRESHOLD_NAMES)}")
            if not 0 <= value <= 1:
                raise BadInput(f"thresholds.{name} is {value}; it must be from 0 to 1")

    @property
    def _gated(self) -> bool:
        return self.tone_step and "incivility" in self.detectors

    @property
    def has_second_step(self) -> bool:
        """Whether the incivility model waits for the tone model. Usefulness needs every text."""
        return self._gated and "usefulness" not in self.detectors

    @property
    def first_models(self) -> list[str]:
        """The models that read every text."""
        models = {DETECTORS[name].model for name in self.detectors}
        if self._gated:
            models.add("tone")
        if self.has_second_step:
            models.remove("incivility")
        return sorted(models)

    def next_step(
        self,
        texts: Sequence[str],
        readings: Mapping[str, Sequence[Reading]],
        infos: Mapping[str, ModelInfo],
    ) -> dict[str, Sequence[str]]:
        """The texts that each model is to read now, given what the earlier steps returned."""
        if not readings:
            return dict.fromkeys(self.first_models, texts)
        if self.has_second_step and "incivility" not in readings:
            passing = self.second_step(readings["tone"], infos["tone"])
            return {"incivility": [texts[index] for index in passing]}
        return {}

    def second_step(self, tone: Sequence[Reading], info: ModelInfo) -> list[int]:
        """The indexes of the texts that pass the tone step."""
        threshold = thresholds_in_use(info, self.thresholds)[TONE_STEP]
        # A stopped text keeps its tone score as its incivility score, which must stay `civil`.
        threshold = min(threshold, self.thresholds.get("incivility", 1.0))
        return [i for i, read in enumerate(tone) if read["scores"]["tone_bearing"] >= threshold]

    def assemble(
        self, readings: Mapping[str, Sequence[Reading]], infos: Mapping[str, ModelInfo]
    ) -> Analysis:
        """Both arguments are keyed by model; a second step's readings are just those it made."""
        thresholds: dict[str, float] = {}
        for info in infos.values():
            thresholds |= thresholds_in_use(info, self.thresholds)
        for name in self.detectors:
            if name not in thresholds:
                version = infos[DETECTORS[name].model]["version"]
                message = f"model {version} was not trained for the detector {name!r}"
                raise BadInput(message, code="detector_not_available")

        first = readings[self.first_models[0]]
        results: list[dict[str, Any]] = [{} for _ in first]
        for name in (name for name in DETECTORS if name in self.detectors):
            if name == "incivility" and self._gated:
                verdicts = self._after_tone_step(readings, infos["tone"], thresholds[name])
            else:
                model = DETECTORS[name].model
                verdicts = [
                    _verdict(name, reading, thresholds[name]) for reading in readings[model]
                ]
            for result, verdict in zip(results, verdicts, strict=True):
                result[name] = verdict
                if verdict["label"] == "uncivil" and "tone" in result:
                    result["tone"]["label"] = "tone_bearing"
        for result, reading in zip(results, first, strict=True):
            result["warnings"] = list(reading["warnings"])
        versions = {name: infos[DETECTORS[name].model]["version"] for name in self.detectors}
        return {"results": cast(list[TextResult], results), "models": versions}

    def _after_tone_step(
        self, readings: Mapping[str, Sequence[Reading]], tone_info: ModelInfo, threshold: float
    ) -> list[dict[str, Any]]:
        # Only a text with a tone can be uncivil, so its tone score bounds its incivility.
        verdicts: list[dict[str, Any]] = [
            {
                "label": "civil",
                "score": min(tone["scores"]["tone_bearing"], threshold / 2),
                "sentences": [],
            }
            for tone in readings["tone"]
        ]
        for position, index in enumerate(self.second_step(readings["tone"], tone_info)):
            reading = readings["incivility"][position if self.has_second_step else index]
            verdicts[index] = _verdict("incivility", reading, threshold)
        return verdicts


def _verdict(name: str, reading: Reading, threshold: float) -> dict[str, Any]:
    detector = DETECTORS[name]
    score = reading["scores"][detector.head]
    found = score >= threshold and "no_prose" not in reading["warnings"]
    verdict: dict[str, Any] = {
        "label": detector.positive if found else detector.negative,
        "score": score,
    }
    if name == "toxicity":
        spans = reading.get("spans", []) if found else []
        verdict["spans"] = [{"start": start, "end": end} for start, end in spans]
    elif name == "incivility":
        verdict["sentences"] = [
            _sentence(*read, threshold) for read in reading.get("sentences", [])
        ]
        worst: dict[str, Any] = max(verdict["sentences"], key=itemgetter("score"), default={})
        if found and "kind" in worst:
            verdict["kind"] = worst["kind"]
    return verdict


def _sentence(
    start: int, end: int, score: float, kind: str | None, threshold: float
) -> dict[str, Any]:
    uncivil = score >= threshold
    sentence = {
        "start": start,
        "end": end,
        "label": "uncivil" if uncivil else "civil",
        "score": score,
    }
    return {**sentence, "kind": kind} if uncivil and kind else sentence
