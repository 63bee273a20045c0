"""The request and the answer of `/v1/models`."""

from collections.abc import Iterable, Mapping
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
    languages: NotRequired[list[str]]
    """Of the multilingual model, the ISO 639-1 codes of those that it reads."""


class ServedModels(TypedDict):
    """Every model in use, by name."""

    models: dict[str, ServedModel]


def joined_versions(answers: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Several answers' `models` as one. Where a name has several versions, commas part them."""
    versions: dict[str, dict[str, None]] = {}
    for models in answers:
        for name, listed in models.items():
            versions.setdefault(name, {}).update(dict.fromkeys(listed.split(",")))
    return {name: ",".join(own) for name, own in versions.items()}
