"""Recipes: everything that decides how a bot model is chosen and fitted, as a TOML file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator
from sklearn.model_selection import ParameterGrid

from comity.api.accounts import FEATURE_NAMES
from comity.bots.classifier import DEFAULT_MODEL, LOGIN_MODEL
from comity.bots.inputs import COLUMNS
from comity_training.bots.classifiers import CLASSIFIERS, Candidate
from comity_training.recipe_files import Table, read_recipe, validated

Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]


class BotRecipe(Table):
    """The fields are described in docs/bots.md."""

    name: str
    classifiers: dict[str, Grid]
    reads_login: bool = False
    without: list[str] = Field(default_factory=list)
    eliminate_down_to: int | None = Field(default=None, ge=1)
    folds: int = Field(default=10, ge=2)
    shuffles: int = Field(default=10, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)

    @field_validator("classifiers")
    @classmethod
    def _known_classifiers(cls, grids: dict[str, Grid]) -> dict[str, Grid]:
        if not grids or grids.keys() - CLASSIFIERS.keys():
            raise ValueError(f"name one or more of {', '.join(CLASSIFIERS)}")
        return grids

    @field_validator("without")
    @classmethod
    def _known_features(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in COLUMNS]:
            raise ValueError(f"there is no feature {unknown[0]!r}")
        return names

    @property
    def model(self) -> str:
        """The folder that the service looks for."""
        return LOGIN_MODEL if self.reads_login else DEFAULT_MODEL

    def candidates(self) -> list[Candidate]:
        """Every point of every grid."""
        available = COLUMNS if self.reads_login else FEATURE_NAMES
        features = [name for name in available if name not in self.without]
        return [
            Candidate(classifier, parameters, features, self.seed)
            for classifier, grid in self.classifiers.items()
            for parameters in ParameterGrid(grid)
        ]


def load_bot_recipe(name_or_path: str) -> BotRecipe:
    """Read a bundled recipe by its name, or any recipe by its path."""
    content = {"name": Path(name_or_path).stem} | read_recipe(name_or_path, "bots")
    return validated(BotRecipe, content, name_or_path)
