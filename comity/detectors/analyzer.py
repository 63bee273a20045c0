"""Analysis in the caller's own process, with no server and no queue."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock

from comity.api.detectors import DEFAULT_DETECTORS, DEFAULT_SENSITIVITY, Sensitivity
from comity.api.texts import Analysis
from comity.detectors.plan import Plan
from comity.errors import BadInput
from comity.inference.loading import load_multilingual, load_text_model
from comity.inference.model import (
    Device,
    EngineOptions,
    ModelInfo,
    ModelOutput,
    ProseModel,
    TextModel,
)
from comity.inference.routing import RoutedModel
from comity.model_store import models_folder
from comity.text.comments import Comment


class Analyzer:
    """Gives the service's answers. Each model is loaded when it is first needed."""

    def __init__(
        self,
        models: str | Path | None = None,
        *,
        device: Device = "auto",
        threads: int | None = None,
        multilingual: bool = True,
    ) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise BadInput(f"device is {device!r}; choose 'auto', 'cpu' or 'cuda'")
        self._folder = models_folder(models)
        self._options = EngineOptions(device, threads or min(os.cpu_count() or 1, 4))
        self._models: dict[str, TextModel] = {}
        self._multilingual: dict[str, ProseModel] | None = None if multilingual else {}
        self._loading = Lock()

    def analyze(
        self,
        texts: Sequence[str],
        detectors: Sequence[str] = DEFAULT_DETECTORS,
        *,
        thresholds: Mapping[str, float] | None = None,
        tone_step: bool = True,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> Analysis:
        """The answer of `/v1/analyze`; with `tone_step` off, that of a single-detector route."""
        if isinstance(texts, str):
            raise BadInput("texts must be a list of strings, not one string")
        texts = list(texts)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise BadInput(f"texts[{index}] is a {type(text).__name__}, not a string")
        texts = [Comment(text) for text in texts]
        sensitivity = sensitivity or DEFAULT_SENSITIVITY
        plan = Plan(detectors, thresholds or {}, tone_step, sensitivity, language)
        outputs: dict[str, list[ModelOutput]] = {}
        infos: dict[str, ModelInfo] = {}
        while step := plan.next_step(texts, outputs, infos):
            for name, wanted in step.items():
                model = self.model(name)
                outputs[name], infos[name] = model.read(wanted, language=plan.language), model.info
        return plan.assemble(outputs, infos)

    def model(self, name: str) -> TextModel:
        """The loaded tone, incivility or toxicity model, with the multilingual one behind it."""
        with self._loading:
            if name not in self._models:
                english = load_text_model(name, self._folder, self._options)
                if self._multilingual is None:
                    self._multilingual = load_multilingual(self._folder, self._options)
                self._models[name] = RoutedModel(english, self._multilingual)
            return self._models[name]
