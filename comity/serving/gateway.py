"""The gateway: what every protocol calls. Limits, deadlines and the two steps are applied here."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from comity.api import limits
from comity.api.accounts import BotsRequest, BotsResponse
from comity.api.detectors import DEFAULT_DETECTORS, DETECTORS, SENSITIVITIES, Sensitivity
from comity.api.languages import ENGLISH, language_code
from comity.api.models import ServedModel, ServedModels
from comity.api.texts import Analysis
from comity.detectors.plan import Plan
from comity.detectors.verdicts import thresholds_in_use
from comity.errors import DeadlineExceeded
from comity.heads import MULTILINGUAL
from comity.inference.model import ModelInfo, ModelOutput, SingleModelInfo
from comity.serving.admission import body_budget
from comity.serving.callers import UNAUTHENTICATED, current_caller
from comity.serving.keys import KeyRing, RateLimits
from comity.serving.monitoring import Monitoring
from comity.serving.remote import RemoteRunner
from comity.serving.runner import LocalRunner, RunnerResult
from comity.serving.settings import Settings
from comity.text.comments import Comment
from comity.threads import ThreadAssessor, ThreadsRequest, ThreadsResponse

Runner = LocalRunner | RemoteRunner
T = TypeVar("T")


# Nearly all requests have one of a few plans, which then works out its thresholds only once.
@lru_cache(maxsize=64)
def _plan(
    detectors: tuple[str, ...],
    thresholds: tuple[tuple[str, float], ...],
    tone_step: bool,
    sensitivity: str,
    language: str | None,
) -> Plan:
    return Plan(detectors, dict(thresholds), tone_step, sensitivity, language)


class Gateway:
    """Answers requests from `runners`. Every failure is a `ComityError`."""

    def __init__(
        self, settings: Settings, runners: Mapping[str, Runner], monitoring: Monitoring
    ) -> None:
        self.settings = settings
        self.runners = runners
        self.monitoring = monitoring
        # If set, it is given a text, and a caller's view of whether each detector applies to it.
        self.on_feedback: Callable[[str, Mapping[str, bool]], Awaitable[None]] | None = None
        self.bodies = body_budget()
        self.keys = KeyRing(settings.api_keys, settings.api_key_names, any_host=settings.no_auth)
        for name in self.keys.names:
            monitoring.expect_key(name)
        self._rate_limits = RateLimits(settings.rate_limits)
        self._assessor = ThreadAssessor(settings.models, thresholds=settings.thresholds)

    def close_to_strangers(self, reason: str) -> None:
        """Say why strangers can reach this service, which then scores only for a key's holder.

        A service without keys then scores for nobody, unless its operator chose `--no-auth`.
        """
        if not (self.settings.no_auth or self.settings.api_keys):
            self.keys.closed_because = reason

    def authenticate(self, key: str | None) -> None:
        """Count the rest of this task as one request of that key's.

        Raises `Unauthenticated` for a wrong key, and `Overloaded` for one over its rate limit.
        """
        name = self.keys.check(key)
        current_caller.set(name)
        self._rate_limits.count(name)

    def caller_with(self, key: str | None) -> str:
        """Who would be calling with that key. Nothing is refused or counted."""
        return self.keys.find(key) or UNAUTHENTICATED

    async def analyze(
        self,
        texts: Sequence[str],
        detectors: Sequence[str] | None = None,
        *,
        thresholds: Mapping[str, float] | None = None,
        tone_step: bool = True,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> Analysis:
        """The answer of `/v1/analyze`; with `tone_step` off, that of a single-detector route."""
        plan = _plan(
            tuple(DEFAULT_DETECTORS if detectors is None else detectors),
            (*self.settings.text_thresholds.items(), *(thresholds or {}).items()),
            tone_step,
            sensitivity or self.settings.sensitivity,
            language and language_code(language),
        )
        limits.check_texts(texts)
        analysis = await self._in_time(self._follow(plan, texts))
        results: Sequence[Mapping[str, Any]] = analysis["results"]
        for name in analysis["models"]:
            labels = [one[name]["label"] if one["assessed"] else "not_assessed" for one in results]
            self.monitoring.count_labels(name, labels)
        return analysis

    async def read(
        self, model: str, texts: Sequence[str], *, vector: bool = False
    ) -> list[ModelOutput]:
        """One text model's scores, before any threshold."""
        limits.check_texts(texts)
        return (await self._in_time(self.runners[model].score(texts, vector=vector))).results

    async def info(self, model: str) -> ModelInfo:
        """The model that a runner has loaded."""
        return self.runners[model].info

    async def offered(self, detectors: Iterable[str]) -> list[str]:
        """Those that the models in use were trained for. An operator's own may lack some."""
        return [
            name
            for name in detectors
            if DETECTORS[name].head in (await self.info(DETECTORS[name].model))["thresholds"]
        ]

    async def languages(self, model: str) -> list[str]:
        """The ISO 639-1 codes of the languages that a text runner reads."""
        other = (await self.info(model)).get("multilingual")
        return [ENGLISH, *(other["languages"] if other else ())]

    async def bots(self, request: BotsRequest) -> BotsResponse:
        """The answer of `/v1/bots`."""
        answer = await self._in_time(self.runners["bots"].score([request]))
        response: BotsResponse = answer.results[0]
        self.monitoring.count_labels("bots", [r["type"] or "error" for r in response["results"]])
        return response

    async def threads(self, request: ThreadsRequest) -> ThreadsResponse:
        """The answer of `/v1/threads`. Messages and titles count as the request's items."""
        sizes = [one.text_sizes(f"threads[{index}]") for index, one in enumerate(request.threads)]
        limits.check_messages(sizes)
        limits.check_total(sum(map(sum, sizes)))
        return await self._in_time(self._assessor.assess(request, self))

    def models(self) -> ServedModels:
        """The answer of `/v1/models`."""
        infos = [runner.info for runner in self.runners.values()] + self._assessor.infos
        models = {info["name"]: self._described([info]) for info in infos}
        if shared := [info["multilingual"] for info in infos if "multilingual" in info]:
            models[MULTILINGUAL] = self._described(shared)
            models[MULTILINGUAL]["languages"] = shared[0]["languages"]
        return {"models": models}

    def _described(self, infos: Sequence[SingleModelInfo]) -> ServedModel:
        """One model, as each runner that holds it knows it."""
        info = infos[0]

        def at(sensitivity: str) -> dict[str, float]:
            each = (thresholds_in_use(one, self.settings.thresholds, sensitivity) for one in infos)
            return {name: value for own in each for name, value in own.items()}

        in_force = at(self.settings.sensitivity)
        model: ServedModel = {
            "version": info["version"],
            "device": info["device"],
            "thresholds": in_force or info["thresholds"],
        }
        if in_force:
            model["sensitivities"] = {name: {"thresholds": at(name)} for name in SENSITIVITIES}
        return model

    async def _follow(self, plan: Plan, texts: Sequence[str]) -> Analysis:
        readings: dict[str, list[ModelOutput]] = {}
        infos: dict[str, ModelInfo] = {}
        texts = [Comment(text) for text in texts]
        while step := plan.next_step(texts, readings, infos):
            answers = await self._run_together(step, plan.language)
            for name, answer in zip(step, answers, strict=True):
                readings[name], infos[name] = answer.results, answer.info
        return plan.assemble(readings, infos)

    async def _run_together(
        self, step: Mapping[str, Sequence[str]], language: str | None
    ) -> list[RunnerResult]:
        """The first runner to fail ends the step, and the others' work is dropped."""
        if len(step) == 1:  # Awaited directly, which saves a task.
            ((name, texts),) = step.items()
            return [await self.runners[name].score(texts, language=language)]
        futures = []
        try:
            for name, texts in step.items():
                scoring = self.runners[name].score(texts, language=language)
                futures.append(asyncio.ensure_future(scoring))
            return await asyncio.gather(*futures)
        finally:
            for future in futures:
                future.cancel()

    async def _in_time(self, work: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self.settings.timeout_s):
                return await work
        except TimeoutError:
            message = f"no answer within {self.settings.timeout_s:g} s; send less at once"
            raise DeadlineExceeded(message) from None
