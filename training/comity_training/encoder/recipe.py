"""Recipes: everything that decides how an encoder is trained, as a TOML file."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from comity.errors import BadInput
from comity.heads import HEADS, MAIN_HEAD
from comity_training.data.public import SETS


class Share(BaseModel):
    """How often a set's rows appear in an epoch: 0.5 draws half of them afresh, 2 repeats them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    positive: float = Field(1.0, ge=0)
    negative: float = Field(1.0, ge=0)


class Recipe(BaseModel):
    """The fields are described in docs/training.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    detector: Literal["tone", "incivility", "toxicity"]
    base_model: str
    layers: int | None = Field(None, ge=1)
    frozen_layers: int = Field(0, ge=0)
    exit_layer: int | None = Field(None, ge=1)
    vocabulary: int | None = Field(None, ge=100)
    max_tokens: int = Field(128, ge=16, le=512)
    heads: dict[str, float]
    sets: dict[str, Share] = {}
    start_from: str | None = None
    epochs: int = Field(3, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-4, gt=0)
    context_share: float = Field(0.0, ge=0, le=1)
    misspelling_share: float = Field(0.0, ge=0, le=1)
    seed: int = 0
    known_faults: list[str] = []

    @model_validator(mode="after")
    def _known_names(self) -> "Recipe":
        for field, known in (("heads", HEADS), ("sets", (*SETS, "written", "own"))):
            if unknown := [name for name in getattr(self, field) if name not in known]:
                raise ValueError(f"{field} has {unknown[0]!r}; choose from {', '.join(known)}")
        if MAIN_HEAD[self.detector] not in self.heads:
            raise ValueError(f"a {self.detector} model needs the head {MAIN_HEAD[self.detector]}")
        if "kind" in self.heads and "uncivil" not in self.heads:
            raise ValueError("the head kind needs the head uncivil")
        return self


def load_recipe(name_or_path: str) -> Recipe:
    """Read a bundled recipe by its name, or any recipe by its path."""
    bundled = Path(str(resources.files("comity_training") / "recipes"))
    path = (
        Path(name_or_path) if name_or_path.endswith(".toml") else bundled / f"{name_or_path}.toml"
    )
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in bundled.glob("*.toml")))
        raise BadInput(f"no recipe {name_or_path!r}; give a .toml file or one of {names}")
    try:
        return Recipe.model_validate(
            {"name": path.stem, **tomllib.loads(path.read_text("utf-8-sig"))}
        )
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} is not TOML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "recipe"
        raise BadInput(f"{path}: {field}: {first['msg']}") from error
