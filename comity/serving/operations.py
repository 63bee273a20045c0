"""An API that service.py declares. HTTP and gRPC serve the same ones, so they cannot differ."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from comity.api.validation import validate


@dataclass(frozen=True)
class Operation:
    """`name` is the gRPC method. `path` also labels the metrics of both protocols."""

    name: str
    path: str
    summary: str
    request: type[BaseModel]
    response: Any
    function: Callable[..., Awaitable[Any]]

    @property
    def method(self) -> str:
        """The documented HTTP method. POST is always accepted: BentoML's clients send no other."""
        return "POST" if self.request.model_fields else "GET"

    def run(self, content: Any) -> Awaitable[Any]:
        """Validate parsed JSON, and pass its fields to the declared method."""
        return self.function(**vars(validate(self.request, content)))
