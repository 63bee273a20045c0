"""What the gateway needs of a runner, wherever that runner lives."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from comity.inference.gpu_health import gpu_has_failed
from comity.inference.model import ModelInfo


@dataclass(frozen=True, slots=True)
class RunnerResult:
    """One result for each item, and the model that gave them: replicas differ during a rollout."""

    results: list[Any]
    info: ModelInfo


Score = Callable[..., Awaitable[RunnerResult]]
"""The API that a class in runners/ declares. Cancelling a call drops the rest of its work."""


class Runner(Protocol):
    """One model behind a bounded queue. Items and results can be written as JSON."""

    @property
    def up(self) -> bool:
        """Whether it can take work."""

    @property
    def info(self) -> ModelInfo:
        """Its model as last seen. Raises `Unavailable` if it has never been reached."""

    @property
    def score(self) -> Score:
        """Its API."""


@dataclass(frozen=True)
class LocalRunner:
    """A runner in this process."""

    info: ModelInfo
    score: Score

    @property
    def up(self) -> bool:
        """False once its GPU has failed."""
        return self.info["device"] != "cuda" or not gpu_has_failed()
