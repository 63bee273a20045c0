"""The recipe of a classical model that Comity can serve."""

# Pydantic copies the defaults of its fields.
# ruff: noqa: RUF012

from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from comity_training.classical.families import Balancing, Family, Grids
from comity_training.data.public import SETS
from comity_training.recipe_files import Table, read_recipe, validated


class ClassicalRecipe(Table):
    """Only the grid of `model` is searched. A term must be in `min_count` texts."""

    detector: Literal["tone", "incivility", "toxicity"]
    sets: list[str] = []
    model: Family = "logistic_regression"
    grids: Grids = {}
    balancing: Balancing = "none"
    ngrams: int = Field(default=2, ge=1, le=5)
    min_count: PositiveInt = 2
    max_terms: PositiveInt = 50_000
    seed: int = Field(default=0, ge=0, lt=2**31)

    @field_validator("sets")
    @classmethod
    def _known_sets(cls, sets: list[str]) -> list[str]:
        if unknown := set(sets) - set(SETS):
            raise ValueError(f"{min(unknown)!r} is unknown; choose from {', '.join(SETS)}")
        return sets


def load_classical_recipe(recipe: str, model: str | None = None) -> ClassicalRecipe:
    """A bundled recipe by its name, or any by its path. `model` replaces the recipe's own."""
    content = read_recipe(recipe, "classical")
    return validated(ClassicalRecipe, content | ({"model": model} if model else {}), recipe)
