"""What a runner answers, and a runner as the gateway sees it when they share a process."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from comity.inference.gpu_health import gpu_has_failed
from comity.inference.model import ModelInfo


@dataclass(frozen=True, slots=True)
class RunnerResult:
    """One result for each item, and the model that gave them: replicas differ during a rollout."""

    results: list[Any]
    info: ModelInfo


@dataclass(frozen=True)
class LocalRunner:
    """`RemoteRunner` has the same attributes. Cancelling a call drops the rest of its work."""

    info: ModelInfo
    score: Callable[..., Awaitable[RunnerResult]]

    @property
    def up(self) -> bool:
        """False once its GPU has failed."""
        return self.info["device"] != "cuda" or not gpu_has_failed()
