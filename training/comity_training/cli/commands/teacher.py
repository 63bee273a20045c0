"""`comity-train teacher`: train one of the networks that the served models are distilled from."""

from pathlib import Path
from typing import Annotated

import typer


def teacher(
    recipe: Annotated[
        str, typer.Argument(help="minilm, roberta, or the path of a teacher's .toml recipe.")
    ],
    data: Annotated[Path, typer.Option(help="The folder that `comity-train fetch` filled.")],
    work: Annotated[Path, typer.Option(help="Where teachers are kept.")] = Path("runs"),
) -> None:
    """Train a teacher ahead of `train`, so that several can run at once. Run it again to resume."""
    from comity_training.data.table import build_table
    from comity_training.encoder.pipeline import Corpus
    from comity_training.encoder.recipe import load_teacher

    load_teacher(recipe)
    trained = Corpus(build_table(data), work).teacher(recipe)
    print(f"The teacher is {trained.checkpoint}. `comity-train train --work {work}` will use it.")
