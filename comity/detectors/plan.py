"""Which models read which texts, and how their outputs become an analysis.

The analyzer and the gateway both follow a `Plan`, so they cannot disagree. Each runs the models
that `next_step` names until it names none, and then calls `assemble` to apply the thresholds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from comity.api.detectors import (
    DEFAULT_DETECTORS,
    DEFAULT_SENSITIVITY,
    DETECTORS,
    FLAGGED_GRADE,
    SENSITIVITIES,
    THRESHOLD_NAMES,
    TONE_STEP,
)
from comity.api.languages import ENGLISH, QUOTED_ABUSE, language_code
from comity.api.texts import Analysis, TextResult
from comity.detectors.verdicts import (
    Threshold,
    is_graded,
    parts_of,
    quoted_abuse,
    quoted_parts_of,
    runner_thresholds,
    score_of,
    verdict,
)
from comity.errors import BadInput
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
    _known: dict[str, tuple[ModelInfo, dict[str, Threshold]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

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

    @cached_property
    def _gated(self) -> bool:
        return self.tone_step and "incivility" in self.detectors

    @cached_property
    def has_second_step(self) -> bool:
        """Whether incivility waits for tone. The model's other detectors need every text."""
        others = (name for name in self.detectors if name != "incivility")
        return self._gated and all(DETECTORS[name].model != "incivility" for name in others)

    @cached_property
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
        return {}

    def second_step(self, tone: Sequence[ModelOutput], info: ModelInfo) -> list[int]:
        """The indexes of the texts that pass the tone step, by their own or by quoted words."""
        # A stopped text keeps this score as its incivility score, which must stay `civil`.
        step, most = self._thresholds(info)[TONE_STEP], self.thresholds.get("incivility", 1.0)
        return [
            index
            for index, output in enumerate(tone)
            if any(
                _step_score(part) >= min(step.of(part), most)
                for part in (*parts_of(output), *quoted_parts_of(output))
            )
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

        first = self.first_models
        by_text = [{m: outputs[m][index] for m in first} for index in range(len(outputs[first[0]]))]
        stopped: set[int] = set()
        if self._gated:
            passing = self.second_step(outputs["tone"], infos["tone"])
            stopped = set(range(len(by_text))).difference(passing)
            if self.has_second_step:
                for index, output in zip(passing, outputs["incivility"], strict=True):
                    by_text[index]["incivility"] = output
        results = [
            self._result(own, infos, thresholds, is_stopped=index in stopped)
            for index, own in enumerate(by_text)
        ]
        versions = {name: self._versions(name, outputs, infos) for name in self.detectors}
        return {"results": results, "models": versions}

    def _result(
        self,
        outputs: Mapping[str, ModelOutput],
        infos: Infos,
        thresholds: Mapping[str, Threshold],
        *,
        is_stopped: bool,
    ) -> TextResult:
        """One text's result, from each model's output for it."""
        # Models of different releases prepare text differently, so only one may have read it.
        reader = max(outputs.values(), key=lambda output: bool(parts_of(output)))
        verdicts = {
            name: _stopped(outputs["tone"], thresholds[name])
            if name == "incivility" and is_stopped
            else verdict(name, outputs[detector.model], thresholds[name])
            for name, detector in DETECTORS.items()
            if name in self.detectors
        }
        result: dict[str, Any] = {"assessed": bool(parts_of(reader))}

        # Toxicity decides beside incivility only when one of the two models has no grades.
        flagging = [name for name in ("incivility", "toxicity") if name in verdicts]
        if "incivility" in verdicts:
            graded = all(is_graded(outputs.get(name, reader), infos[name]) for name in flagging)
            flagging = ["incivility"] if graded else flagging
            result["flagged"] = any(verdicts[n]["label"] == DETECTORS[n].positive for n in flagging)
            if graded and not is_stopped:
                result["severity"] = score_of(outputs["incivility"], "severity")
            else:
                result["severity"] = float(FLAGGED_GRADE * result["flagged"])
            if "tone" in verdicts and verdicts["incivility"]["label"] == "uncivil":
                verdicts["tone"]["label"] = "tone_bearing"

        result |= verdicts
        result["language"] = reader.get("language", ENGLISH)
        result["warnings"] = list(reader["warnings"])
        for name in flagging:
            if name == "incivility" and is_stopped:
                continue
            if (spans := quoted_abuse(name, outputs[name], thresholds[name])) is not None:
                result["warnings"].append(QUOTED_ABUSE)
                result["quoted_spans"] = spans
                break
        return cast(TextResult, result)

    def _versions(self, detector: str, outputs: Outputs, infos: Infos) -> str:
        """Those of the models that scored any text, with a comma between."""
        model = DETECTORS[detector].model
        # A text that the tone step stops has its incivility score from there.
        sources = [model, "tone"] if detector == "incivility" and self._gated else [model]
        parts = (p for name in sources for one in outputs[name] for p in parts_of(one) or [one])
        by_multilingual = {bool(part.get("multilingual")) for part in parts}
        used: list[SingleModelInfo] = [] if by_multilingual == {True} else [infos[model]]
        if True in by_multilingual:
            used.append(
                next(infos[n]["multilingual"] for n in sources if "multilingual" in infos[n])
            )
        return ",".join(info["version"] for info in used)

    def _thresholds(self, info: ModelInfo) -> dict[str, Threshold]:
        """Worked out once for each model, since a gateway follows one plan for many requests."""
        known = self._known.get(info["name"])
        if known is None or (known[0] is not info and known[0] != info):
            known = info, runner_thresholds(info, self.thresholds, self.sensitivity)
            self._known[info["name"]] = known
        return known[1]


def _step_score(tone: ModelOutput) -> float:
    """A tone model may have a head of its own for the tone step."""
    return tone["scores"].get(TONE_STEP, tone["scores"]["tone_bearing"])


def _stopped(tone: ModelOutput, threshold: Threshold) -> dict[str, Any]:
    """Only a text with a tone can be uncivil, so the tone step's score bounds its incivility."""
    bounds = (min(_step_score(part), threshold.of(part) / 2) for part in parts_of(tone))
    return {"label": "civil", "score": max(bounds, default=0.0), "sentences": []}
