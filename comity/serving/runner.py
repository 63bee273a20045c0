"""What the gateway needs of a runner, wherever that runner lives."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from comity.inference.model import ModelInfo


class Answer(NamedTuple):
    """One result for each item, and the model that gave them: replicas differ during a rollout."""

    results: list[Any]
    info: ModelInfo


class Runner(Protocol):
    """One model behind a bounded queue. Items and results can be written as JSON."""

    name: str

    @property
    def up(self) -> bool:
        """Whether it can take work."""

    @property
    def info(self) -> ModelInfo:
        """Its model as last seen. Raises `Unavailable` if it has never been reached."""

    def submit(self, items: Sequence[Any], *, vector: bool = False) -> asyncio.Future[Answer]:
        """Queue a call; cancelling the future drops whatever is left of its work.

        `vector` asks for each text's vector too. A refusal is raised here when it is known at
        once, and otherwise by the future.
        """
