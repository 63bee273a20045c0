"""Which models read which texts, and how their outputs become an analysis.

The analyzer and the gateway both follow a `Plan`, so they cannot disagree. Each runs the models
that `next_step` names until it names none, and then calls `assemble` to apply the thresholds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from comity.api.detectors import (
    DEFAULT_DETECTORS,
    DEFAULT_SENSITIVITY,
    DETECTORS,
    SENSITIVITIES,
    THRESHOLD_NAMES,
    TONE_STEP,
)
from comity.api.languages import ENGLISH, language_code
from comity.api.texts import Analysis, TextResult
from comity.detectors.verdicts import (
    Threshold,
    has_grave_kind,
    parts_of,
    reaches,
    runner_thresholds,
    verdict,
)
from comity.errors import BadInput
from comity.heads import GRAVE_KINDS
from comity.inference.model import ModelInfo, ModelOutput, SingleModelInfo

Outputs = Mapping[str, Sequence[ModelOutput]]
"""By model. Those of a later step are just the ones that it made."""
Infos = Mapping[str, ModelInfo]


@dataclass(frozen=True)
class Plan:
    """One request's detectors. Without `tone_step`, incivility is judged for every text."""

    detectors: Sequence[str] = DEFAULT_DETECTORS
    thresholds: Mapping[str, float] = field(default_factory=dict)
    tone_step: bool = True
    sensitivity: str = DEFAULT_SENSITIVITY
    language: str | None = None
    """As the caller stated it, for every text. The models are given it with each step."""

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
        if self.sensitivity not in SENSITIVITIES:
            raise BadInput(f"sensitivity is unknown; choose from {', '.join(SENSITIVITIES)}")
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))

    @property
    def _gated(self) -> bool:
        return self.tone_step and "incivility" in self.detectors

    @property
    def has_second_step(self) -> bool:
        """Whether incivility waits for tone. The model's other detectors need every text."""
        others = (name for name in self.detectors if name != "incivility")
        return self._gated and all(DETECTORS[name].model != "incivility" for name in others)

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
        self, texts: Sequence[str], outputs: Outputs, infos: Infos
    ) -> dict[str, Sequence[str]]:
        """The texts that each model is to read now, given what the earlier steps returned."""
        if not outputs:
            return dict.fromkeys(self.first_models, texts)
        if self.has_second_step and "incivility" not in outputs:
            passing = self.second_step(outputs["tone"], infos["tone"])
            return {"incivility": [texts[index] for index in passing]}
        if "toxicity" not in outputs and (accused := self._accused(outputs, infos)):
            return {"toxicity": [texts[index] for index in accused]}
        return {}

    def is_optional(self, step: Mapping[str, Sequence[str]]) -> bool:
        """Whether `step` only confirms grave kinds. If it is skipped, they become milder ones."""
        return "toxicity" in step and "toxicity" not in self.first_models

    def second_step(self, tone: Sequence[ModelOutput], info: ModelInfo) -> list[int]:
        """The indexes of the texts that pass the tone step."""
        # A stopped text keeps its tone score as its incivility score, which must stay `civil`.
        step, most = self._thresholds(info)[TONE_STEP], self.thresholds.get("incivility", 1.0)
        return [
            index
            for index, output in enumerate(tone)
            if any(p["scores"]["tone_bearing"] >= min(step.of(p), most) for p in parts_of(output))
        ]

    def assemble(self, outputs: Outputs, infos: Infos) -> Analysis:
        """Apply the thresholds, once `next_step` names no more models."""
        thresholds: dict[str, Threshold] = {}
        for info in infos.values():
            thresholds |= self._thresholds(info)
        for name in self.detectors:
            if name not in thresholds:
                version = infos[DETECTORS[name].model]["version"]
                message = f"model {version} was not trained for the detector {name!r}"
                raise BadInput(message, code="detector_not_available")

        first = outputs[self.first_models[0]]
        results: list[dict[str, Any]] = [{} for _ in first]
        for name in (name for name in DETECTORS if name in self.detectors):
            if name == "incivility":
                verdicts = self._incivility(outputs, infos, thresholds)
            else:
                own = outputs[DETECTORS[name].model]
                verdicts = [verdict(name, output, thresholds[name]) for output in own]
            for result, found in zip(results, verdicts, strict=True):
                result[name] = found
                if name == "incivility" and found["label"] == "uncivil" and "tone" in result:
                    result["tone"]["label"] = "tone_bearing"
        for result, output in zip(results, first, strict=True):
            result["language"] = output.get("language", ENGLISH)
            result["warnings"] = list(output["warnings"])
        versions = {name: self._versions(name, outputs, infos) for name in self.detectors}
        return {"results": cast(list[TextResult], results), "models": versions}

    def _versions(self, detector: str, outputs: Outputs, infos: Infos) -> str:
        """Those of the models that scored any text, with a comma between."""
        model = DETECTORS[detector].model
        # A text that the tone step stops has its incivility score from there.
        sources = [model, "tone"] if detector == "incivility" and self._gated else [model]
        parts = (part for name in sources for one in outputs[name] for part in parts_of(one))
        by_multilingual = {bool(part.get("multilingual")) for part in parts}
        used: list[SingleModelInfo] = [] if by_multilingual == {True} else [infos[model]]
        if True in by_multilingual:
            used.append(
                next(infos[n]["multilingual"] for n in sources if "multilingual" in infos[n])
            )
        return ",".join(info["version"] for info in used)

    def _thresholds(self, info: ModelInfo) -> dict[str, Threshold]:
        return runner_thresholds(info, self.thresholds, self.sensitivity)

    def _judged(self, outputs: Outputs, infos: Infos) -> dict[int, ModelOutput]:
        """The incivility model's output of each text that the tone step lets through."""
        own = outputs["incivility"]
        if not self._gated:
            return dict(enumerate(own))
        passing = self.second_step(outputs["tone"], infos["tone"])
        if self.has_second_step:
            return dict(zip(passing, own, strict=True))
        return {index: own[index] for index in passing}

    def _accused(self, outputs: Outputs, infos: Infos) -> list[int]:
        """The indexes of the texts with a kind that the toxicity model must confirm."""
        if "incivility" not in self.detectors:
            return []
        threshold = self._thresholds(infos["incivility"])["incivility"]
        judged = self._judged(outputs, infos)
        return [index for index, output in judged.items() if has_grave_kind(output, threshold)]

    def _incivility(
        self, outputs: Outputs, infos: Infos, thresholds: Mapping[str, Threshold]
    ) -> list[dict[str, Any]]:
        threshold, judged = thresholds["incivility"], self._judged(outputs, infos)
        toxicity = outputs.get("toxicity", ())
        asked = "toxicity" in self.first_models
        indexes = range(len(toxicity)) if asked else self._accused(outputs, infos)
        confirmed = {
            index: [
                kind
                for kind in GRAVE_KINDS
                if kind in thresholds and reaches(output, kind, thresholds[kind])
            ]
            for index, output in zip(indexes, toxicity, strict=False)
        }

        def stopped(index: int) -> dict[str, Any]:
            # Only a text with a tone can be uncivil, so its tone score bounds its incivility.
            tone = outputs["tone"][index]
            lowest = min(map(threshold.of, parts_of(tone)))
            score = min(tone["scores"]["tone_bearing"], lowest / 2)
            return {"label": "civil", "score": score, "sentences": []}

        return [
            verdict("incivility", judged[index], threshold, confirmed.get(index, ()))
            if index in judged
            else stopped(index)
            for index in range(len(outputs[self.first_models[0]]))
        ]
