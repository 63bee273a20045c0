"""Recipes: everything that decides how an encoder is trained, as a TOML file."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from comity.errors import BadInput
from comity.heads import HEADS


class Share(BaseModel):
    """How often a set's rows appear in an epoch: 0.5 draws half of them afresh, 2 repeats them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    positive: float = Field(1.0, ge=0)
    negative: float = Field(1.0, ge=0)


class Recipe(BaseModel):
    """The fields are described in docs/training.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    detector: Literal["tone", "incivility", "toxicity"] | None = None
    base_model: str
    layers: int | None = Field(None, ge=1)
    frozen_layers: int = Field(0, ge=0)
    vocabulary: int | None = Field(None, ge=100)
    max_tokens: int = Field(128, ge=16, le=512)
    heads: dict[str, float]
    sets: dict[str, Share] = {}
    teacher: str | None = None
    teacher_weight: float = Field(1.0, ge=0)
    start_from: str | None = None
    epochs: int = Field(3, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-4, gt=0)
    context_share: float = Field(0.0, ge=0, le=1)
    misspelling_share: float = Field(0.0, ge=0, le=1)
    seed: int = 0

    @field_validator("heads")
    @classmethod
    def _known_heads(cls, heads: dict[str, float]) -> dict[str, float]:
        if not heads or set(heads) - set(HEADS):
            raise ValueError(f"name one or more of {', '.join(HEADS)}")
        return heads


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
        raise BadInput(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
