"""`comity-train save`: put an export into BentoML's model store."""

from pathlib import Path
from typing import Annotated

import typer


def save(
    folder: Annotated[Path, typer.Argument(help="A training's --output, or one model in it.")],
    name: Annotated[
        str, typer.Option(help="NAME, or NAME:VERSION to choose the version too.")
    ] = "comity-models",
) -> None:
    """Save models in BentoML's model store, and print the tag to give to --models."""
    from comity.model_store import save_models

    print(save_models(folder, name))
