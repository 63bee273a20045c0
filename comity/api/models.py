"""The request and the answer of `/v1/models`."""

from typing import NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict


class ModelsRequest(BaseModel):
    """It has no fields."""


class Thresholds(TypedDict):
    """By the names that a request's `thresholds` takes."""

    thresholds: dict[str, float]


class ServedModel(TypedDict):
    """A model in use. `thresholds` are those in force when a request names none."""

    version: str
    device: str
    thresholds: dict[str, float]
    sensitivities: NotRequired[dict[str, Thresholds]]
    """Of a text model, what is in force when a request names each sensitivity."""


class ServedModels(TypedDict):
    """Every model in use, by name."""

    models: dict[str, ServedModel]
