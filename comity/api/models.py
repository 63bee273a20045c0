"""The request and the answer of `/v1/models`."""

from pydantic import BaseModel
from typing_extensions import TypedDict


class ModelsRequest(BaseModel):
    """It has no fields."""


class ServedModel(TypedDict):
    """A model in use. `thresholds` are those in force when a request names none."""

    version: str
    device: str
    thresholds: dict[str, float]


class ServedModels(TypedDict):
    """Every model in use, by name."""

    models: dict[str, ServedModel]
