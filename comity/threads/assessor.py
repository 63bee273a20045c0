"""Assessing threads, for the gateway and without a server alike."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from comity.api.detectors import DETECTORS, THRESHOLD_NAMES
from comity.api.languages import language_code
from comity.api.texts import Analysis, TextResult
from comity.api.threads import ThreadsRequest, ThreadsResponse
from comity.artifacts import find_model
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity.inference.model import ModelInfo, ModelOutput
from comity.model_store import models_folder
from comity.threads import escalation, model
from comity.threads.answers import VERDICTS, answer
from comity.threads.combination import THRESHOLD, combine
from comity.threads.conversation import Turn, arrange, bot_logins
from comity.threads.scores import Score

if TYPE_CHECKING:
    from comity.detectors.analyzer import Analyzer

_log = logging.getLogger(__name__)


class TextService(Protocol):
    """What the assessor needs of the gateway."""

    async def analyze(self, texts: Sequence[str], *args: Any, **options: Any) -> Analysis: ...

    async def read(
        self, model: str, texts: Sequence[str], *, vector: bool = False
    ) -> list[ModelOutput]: ...

    async def info(self, model: str) -> ModelInfo: ...


def available_detectors(infos: Mapping[str, ModelInfo]) -> dict[str, str]:
    """The version of the model behind each detector. A team's own may lack the optional ones."""
    return {
        name: infos[detector.model]["version"]
        for name, detector in DETECTORS.items()
        if detector.in_threads and detector.head in infos[detector.model]["thresholds"]
    }


class _Task:
    """One request: what the text models are to read, and with which `options`."""

    def __init__(self, request: ThreadsRequest, infos: Mapping[str, ModelInfo]) -> None:
        names = (*VERDICTS, *THRESHOLD_NAMES)
        if not set(request.thresholds) <= set(names):
            raise BadInput(f"thresholds has an unknown name; use {', '.join(names)}")
        bots = bot_logins(request.bots)
        self.request = request
        self.conversations = [arrange(thread, bots) for thread in request.threads]
        self.texts = [turn.text for each in self.conversations for turn in each.spoken]
        self.versions = available_detectors(infos)
        self.options: dict[str, Any] = {
            "detectors": list(self.versions),
            "thresholds": {n: t for n, t in request.thresholds.items() if n not in VERDICTS},
            "tone_step": False,  # The scores need the grades of mild messages too.
            "sensitivity": request.sensitivity,
            "language": None if request.language is None else language_code(request.language),
        }


class ThreadAssessor:
    """Holds the escalation model, and the conversation model if `models` has one.

    Those of `thresholds` that name a thread's score replace the models' own.
    """

    def __init__(
        self, models: str | Path | None = None, *, thresholds: Mapping[str, float] | None = None
    ) -> None:
        folder = models_folder(models)
        self._escalation = escalation.EscalationModel(find_model(escalation.NAME, folder))
        self._manifests = [self._escalation.manifest]
        self._conversation = None
        if folder is not None and (folder / model.NAME).exists():
            self._conversation = model.ConversationModel(folder / model.NAME)
            self._manifests.append(self._conversation.manifest)
        self._thresholds = dict.fromkeys(VERDICTS, THRESHOLD)
        for overrides in (*(m.thresholds for m in self._manifests), thresholds or {}):
            self._thresholds |= {name: overrides[name] for name in VERDICTS if name in overrides}
        # The version of the encoder whose vectors the conversation model reads, if it does.
        self._trained_on = self._conversation.design.encoder_version if self._conversation else None

    @property
    def infos(self) -> list[ModelInfo]:
        """The loaded thread models, as `/v1/models` lists them."""
        return [
            {
                "name": manifest.name,
                "version": manifest.version,
                "device": "cpu",
                "thresholds": {
                    n: t for n, t in self._thresholds.items() if n in manifest.thresholds
                },
            }
            for manifest in self._manifests
        ]

    async def assess(self, request: ThreadsRequest, service: TextService) -> ThreadsResponse:
        """The answer of `/v1/threads`. Its cost grows linearly with the number of messages."""
        task = _Task(request, {name: await service.info(name) for name in MAIN_HEAD})
        analysis: Analysis = {"results": [], "models": task.versions}
        readings: list[ModelOutput] = []
        if task.texts:
            analysis = await service.analyze(task.texts, **task.options)
            if self._trained_on == task.versions[model.ENCODER]:
                readings = await service.read(model.ENCODER, task.texts, vector=True)
        return await asyncio.to_thread(self._finish, task, analysis, readings)

    def assess_locally(self, request: ThreadsRequest, analyzer: "Analyzer") -> ThreadsResponse:
        """The same answer in the caller's own process, with no limit on a thread's size."""
        task = _Task(request, {name: analyzer.model(name).info for name in MAIN_HEAD})
        readings: list[ModelOutput] = []
        if self._trained_on == task.versions[model.ENCODER]:
            readings = analyzer.model(model.ENCODER).read(task.texts, vector=True)
        return self._finish(task, analyzer.analyze(task.texts, **task.options), readings)

    def _finish(
        self, task: _Task, analysis: Analysis, readings: list[ModelOutput]
    ) -> ThreadsResponse:
        trained, forecast = self._conversation, self._escalation.forecast
        versions = analysis["models"] | {m.name: m.version for m in self._manifests}
        warnings = []
        if trained and self._trained_on and self._trained_on != task.versions[model.ENCODER]:
            readings = trained.own_encoder.read(task.texts, vector=True)
            versions["conversation_encoder"] = self._trained_on
            warnings.append("own_encoder")
            _warn_once_of_own_encoder(self._trained_on, task.versions[model.ENCODER])

        sources = dict.fromkeys(model.LABELS, "combination") | {"escalation": forecast.source}
        sources |= dict.fromkeys(trained.design.labels if trained else (), "model")
        thresholds = self._thresholds | task.request.thresholds

        results = []
        all_analyses, all_readings = iter(analysis["results"]), iter(readings)
        for thread, conversation in zip(task.request.threads, task.conversations, strict=True):
            turns = conversation.spoken
            analyses = list(islice(all_analyses, len(turns)))
            scores = combine(analyses)
            scores["escalation"] = forecast.of(analyses)
            if trained:
                scores |= _trained_scores(trained, turns, analyses, all_readings)
            result = answer(conversation, analyses, scores, sources, thresholds)
            result["warnings"] += warnings
            if thread.id is not None:
                result["id"] = thread.id
            results.append(result)
        return {"results": results, "models": versions}


@cache
def _warn_once_of_own_encoder(trained_on: str, served: str) -> None:
    _log.warning(
        f"the conversation model was trained on the encoder {trained_on}, but {served} is in use; "
        "it runs its own copy on the CPU, which is slower. Train it again to share the one in use"
    )


def _trained_scores(
    trained: model.ConversationModel,
    turns: Sequence[Turn],
    analyses: Sequence[TextResult],
    readings: Iterator[ModelOutput],
) -> dict[str, Score]:
    """Takes the thread's own `readings`. A message that was not read contributes nothing."""
    own = list(islice(readings, len(turns)))
    # A model of words has learned whatever language its community writes in.
    kept = [i for i, analysis in enumerate(analyses) if not own or analysis["assessed"]]
    scores = trained.score([turns[i] for i in kept], [own[i] for i in kept] if own else [])
    for name, score in scores.items():
        by_place = dict(zip(kept, score.contributions, strict=True))
        scores[name] = Score(score.baseline, [by_place.get(i, 0.0) for i in range(len(turns))])
    return scores
