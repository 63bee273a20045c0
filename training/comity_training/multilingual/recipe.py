"""The multilingual model's recipe."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from comity.api.languages import CODES, ENGLISH
from comity.heads import HEADS, MULTILINGUAL
from comity_training.data.languages import LANGUAGE_SETS
from comity_training.data.public import SETS
from comity_training.encoder.recipe import Run
from comity_training.recipe_files import read_recipe, validated

COMMENTS = "comments"
"""The set of written comments in the recipe's languages."""
MIXED = "mixed"
"""The set of English written comments that are joined to a sentence in another language."""


class MultilingualRecipe(Run):
    """See docs/languages.md. `comments` is a folder of files that add to the bundled ones."""

    known_sets: ClassVar[tuple[str, ...]] = (
        *(COMMENTS, "catalogues", MIXED, *LANGUAGE_SETS),
        *(*SETS, "written"),
    )

    detector: Literal["multilingual"]
    languages: list[str] = Field(min_length=1)
    comments: str | None = None
    vocabulary: int | None = Field(None, ge=100)
    teachers: list[str] = Field(default_factory=list)
    teacher_weight: float = Field(1.0, gt=0)
    known_faults: list[str] = Field(default_factory=list)

    @field_validator("languages")
    @classmethod
    def _known_languages(cls, codes: list[str]) -> list[str]:
        if unknown := [code for code in codes if code not in CODES - {ENGLISH}]:
            raise ValueError(f"{unknown[0]!r} is not the ISO 639-1 code of another language")
        return sorted(set(codes))

    @model_validator(mode="after")
    def _answers_everything(self) -> Self:
        if missing := [head for head in HEADS if head not in self.heads]:
            raise ValueError(f"a multilingual model needs every head, and lacks {missing[0]}")
        if self.exit_layer is not None:
            raise ValueError("a multilingual model has no exit_layer")
        if COMMENTS not in self.sets:
            raise ValueError(f"a multilingual model needs the set {COMMENTS}")
        return self


def is_multilingual(name_or_path: str) -> bool:
    """Whether a recipe, by its name or path, is of this kind."""
    return read_recipe(name_or_path).get("detector") == MULTILINGUAL


def load_multilingual_recipe(name_or_path: str) -> MultilingualRecipe:
    """Read the bundled recipe by its name, or any by its path."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path)}
    return validated(MultilingualRecipe, content, name_or_path)
