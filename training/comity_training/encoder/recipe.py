"""Recipes: everything that decides how an encoder is trained, as a TOML file."""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from comity.heads import HEADS, MAIN_HEAD
from comity_training.data.public import SETS
from comity_training.recipe_files import Table, read_recipe, validated

_MAY_DIFFER = (
    *("sets", "epochs", "batch_size", "learning_rate", "embedding_rate", "frozen_layers"),
    *("context_share", "misspelling_share", "quoting_share", "seed"),
)


class Share(Table):
    """How often a set's rows appear in an epoch: 0.5 draws half of them afresh, 2 repeats them."""

    positive: float = Field(1.0, ge=0)
    negative: float = Field(1.0, ge=0)


class Run(Table):
    """How a network is built and trained: a teacher's whole recipe. See docs/training.md."""

    known_sets: ClassVar[tuple[str, ...]] = (*SETS, "written", "own")

    name: str
    base_model: str
    layers: int | None = Field(None, ge=1)
    frozen_layers: int = Field(0, ge=0)
    exit_layer: int | None = Field(None, ge=1)
    max_tokens: int = Field(128, ge=16, le=512)
    heads: dict[str, float]
    sets: dict[str, Share] = Field(default_factory=dict)
    epochs: int = Field(3, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-4, gt=0)
    embedding_rate: float = Field(0.0, ge=0)
    context_share: float = Field(0.0, ge=0, le=1)
    misspelling_share: float = Field(0.0, ge=0, le=1)
    quoting_share: float = Field(0.0, ge=0, le=1)
    seed: int = 0

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        for field, known in (("heads", HEADS), ("sets", self.known_sets)):
            if unknown := [name for name in getattr(self, field) if name not in known]:
                raise ValueError(f"{field} has {unknown[0]!r}; choose from {', '.join(known)}")
        if "kind" in self.heads and "uncivil" not in self.heads:
            raise ValueError("the head kind needs the head uncivil")
        return self


class Recipe(Run):
    """The recipe of a model that is exported and served."""

    detector: Literal["tone", "incivility", "toxicity"]
    vocabulary: int | None = Field(None, ge=100)
    start_from: str | None = None
    teachers: list[str] = Field(default_factory=list)
    teacher_weight: float = Field(1.0, gt=0)
    averaged_with: list[dict[str, Any]] = Field(default_factory=list)
    known_faults: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if MAIN_HEAD[self.detector] not in self.heads:
            raise ValueError(f"a {self.detector} model needs the head {MAIN_HEAD[self.detector]}")
        for changes in self.averaged_with:
            if fixed := [name for name in changes if name not in _MAY_DIFFER]:
                raise ValueError(f"averaged_with cannot change {fixed[0]!r}")
        self.further_runs()
        return self

    def further_runs(self) -> list["Recipe"]:
        """The runs whose weights are averaged with this one's."""
        shared = self.model_dump(exclude={"averaged_with"})
        return [Recipe.model_validate(shared | changes) for changes in self.averaged_with]


def load_recipe(name_or_path: str) -> Recipe:
    """Read a bundled recipe by its name, or any recipe by its path."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path)}
    return validated(Recipe, content, name_or_path)


def load_teacher(name_or_path: str) -> Run:
    """The same for a teacher's recipe."""
    content = {"name": Path(name_or_path).stem, **read_recipe(name_or_path, "teachers")}
    return validated(Run, content, name_or_path)
