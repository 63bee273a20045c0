"""Reading `COMITY_*` variables, for the service and the commands alike."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

import dotenv
import platformdirs
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings

from comity.api.validation import reason
from comity.errors import BadInput

_Settings = TypeVar("_Settings", bound=BaseSettings)


def load(kind: type[_Settings], **overrides: Any) -> _Settings:
    """The environment's settings, under those overrides that are not None.

    `BadInput` names a bad setting, but not its value, which may be secret.
    """
    try:
        return kind(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first, prefix = error.errors()[0], kind.model_config["env_prefix"]
        names = [f"setting {prefix}{str(field).upper()}" for field in first["loc"][:1]]
        raise BadInput(": ".join([*names, reason(first)])) from None


def variables() -> dict[str, FieldInfo]:
    """The field behind each `COMITY_*` variable, of all the settings classes imported so far."""
    kinds = BaseSettings.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
    return {
        f"{prefix}{name.upper()}": field
        for kind in kinds
        if (prefix := kind.model_config.get("env_prefix", "")).startswith("COMITY_")
        for name, field in kind.model_fields.items()
    }


def data_folder() -> Path:
    """Where Comity keeps a user's own files: on Linux, `~/.local/share/comity`."""
    return platformdirs.user_data_path("comity", appauthor=False)


def saved_settings() -> Path:
    """The file of `NAME=VALUE` lines that `comity github setup` writes, and people add to."""
    return data_folder() / "settings.env"


def read_saved_settings() -> dict[str, str]:
    """The variables in that file, if it exists."""
    path = saved_settings()
    try:
        saved = dotenv.dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BadInput(f"cannot read {path} as text in UTF-8 ({type(error).__name__})") from None
    return {name: value for name, value in saved.items() if value}


def export_saved_settings() -> None:
    """Put the saved settings into the environment, where a variable that is already set wins."""
    os.environ.update({k: v for k, v in read_saved_settings().items() if not os.environ.get(k)})


def database_location(value: str) -> str:
    """A PostgreSQL URL as it is, or else the absolute path of a SQLite file."""
    value = value.strip()
    if value.startswith(("postgresql://", "postgres://")):
        return value
    if "://" in value or value in ("", ":memory:"):
        raise ValueError("give the path of a file, or a postgresql:// URL")
    return str(Path(value).expanduser().absolute())


def parse_thresholds(source: str, value: str, names: Collection[str]) -> dict[str, float]:
    """Read `toxicity=0.7,tone=0.4`, or a JSON object. `source` is the variable or the flag."""
    try:
        if value.lstrip().startswith("{"):
            pairs = json.loads(value).items()
        else:
            pairs = (pair.split("=") for pair in value.split(",") if pair.strip())
        found = {name.strip().lower(): float(score) for name, score in pairs}
    except (TypeError, ValueError):
        raise BadInput(f"{source} is {value!r}; write it as toxicity=0.7,tone=0.4") from None
    for name, score in found.items():
        if name not in names:
            raise BadInput(f"{source} has no {name!r}; choose from {', '.join(names)}")
        if not 0 <= score <= 1:
            raise BadInput(f"{source} gives {name} {score:g}; a threshold is from 0 to 1")
    return found
