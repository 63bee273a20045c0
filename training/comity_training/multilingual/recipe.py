"""The multilingual model's recipe."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from comity.api.languages import CODES, ENGLISH
from comity.heads import MULTILINGUAL
from comity_training.encoder.recipe import Schedule
from comity_training.recipe_files import read_recipe, validated


class MultilingualRecipe(Schedule):
    """See docs/training.md. `comments` is a folder of files that add to the bundled ones."""

    detector: Literal["multilingual"]
    base_model: str
    languages: list[str] = Field(min_length=1)
    comments: str | None = None
    vocabulary: int | None = Field(None, ge=100)
    teachers: list[str] = Field(default_factory=list)
    known_faults: list[str] = Field(default_factory=list)

    @field_validator("languages")
    @classmethod
    def _known_languages(cls, codes: list[str]) -> list[str]:
        if unknown := [code for code in codes if code not in CODES - {ENGLISH}]:
            raise ValueError(f"{unknown[0]!r} is not the ISO 639-1 code of another language")
        return sorted(set(codes))


def is_multilingual(name_or_path: str) -> bool:
    """Whether a recipe, by its name or path, is of this kind."""
    return read_recipe(name_or_path).get("detector") == MULTILINGUAL


def load_multilingual_recipe(name_or_path: str) -> MultilingualRecipe:
    """Read the bundled recipe by its name, or any by its path."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path)}
    return validated(MultilingualRecipe, content, name_or_path)
