"""Finding and reading TOML recipes."""

import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from comity.errors import BadInput


class Table(BaseModel):
    """A table of a recipe. A misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


T = TypeVar("T", bound=Table)


def read_recipe(name_or_path: str, folder: str = "") -> dict[str, Any]:
    """The content of a .toml file, or of the bundled recipe of that name in recipes/`folder`."""
    bundled = Path(str(resources.files("comity_training") / "recipes" / folder))
    is_path = name_or_path.endswith(".toml")
    path = Path(name_or_path) if is_path else bundled / f"{name_or_path}.toml"
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in bundled.glob("*.toml")))
        raise BadInput(f"no recipe {name_or_path!r}; give a .toml file or one of {names}")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} is not TOML: {error}") from error


def validated(kind: type[T], content: Mapping[str, Any], where: str) -> T:
    """`content` as a `kind`, or an error that names the first bad key."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        parts = (
            where,
            ".".join(map(str, first["loc"])),
            first["msg"].removeprefix("Value error, "),
        )
        raise BadInput(": ".join(filter(None, parts))) from error
