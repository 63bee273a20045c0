"""Recipes: what decides how an encoder is trained, as a TOML file. See docs/training.md."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from comity_training.recipe_files import Table, read_recipe, validated

LastSet = Literal["toxicr", "sgid", "sentences", "kernel_tone"]
LABEL_TRUST = 0.5


class Schedule(Table):
    """How long and how fast a network learns."""

    name: str
    epochs: int = Field(2, ge=1)
    breadth: float = Field(20, gt=0)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-4, gt=0)
    embedding_rate: float = Field(0.0, ge=0)
    frozen_layers: int = Field(0, ge=0)
    seed: int = 0


class TeacherRecipe(Schedule):
    """A network that learns every scheme of the table, and is never served."""

    base_model: str


class Recipe(Schedule):
    """A served model. It starts from the lowest layers of its first teacher."""

    detector: Literal["tone", "incivility", "toxicity"]
    teachers: list[str] = Field(min_length=1)
    layers: int | None = Field(None, ge=1)
    vocabulary: int | None = Field(None, ge=100)
    variations: bool = False
    label_trust: float = Field(LABEL_TRUST, ge=0, le=1)
    last_epoch: dict[LastSet, PositiveInt] = Field(default_factory=dict)
    known_faults: list[str] = Field(default_factory=list)


def load_recipe(name_or_path: str) -> Recipe:
    """Read a bundled recipe by its name, or any recipe by its path."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path)}
    return validated(Recipe, content, name_or_path)


def load_teacher(name_or_path: str) -> TeacherRecipe:
    """The same for a teacher's recipe."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path, "teachers")}
    return validated(TeacherRecipe, content, name_or_path)
