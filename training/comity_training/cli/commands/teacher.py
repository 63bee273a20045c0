"""`comity-train teacher`: train one of the networks that the served models are distilled from."""

from pathlib import Path
from typing import Annotated

import typer

from comity_training.cli import labelled


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(teacher)


def teacher(
    recipe: Annotated[
        str, typer.Argument(help="minilm, roberta, or the path of a teacher's .toml recipe.")
    ],
    data: Annotated[Path, typer.Option(help="The folder that `comity-train fetch` filled.")],
    work: Annotated[Path, typer.Option(help="Where teachers are kept.")] = Path("runs"),
) -> None:
    """Train a teacher ahead of `train`, so that several can run at once. Run it again to resume."""
    from comity_training.encoder.corpus import split_with_written
    from comity_training.encoder.recipe import load_teacher
    from comity_training.encoder.supervision import examples_of
    from comity_training.encoder.teachers import train_teacher

    settings = load_teacher(recipe)
    split = split_with_written(labelled.read_sets(data, None))
    trained = train_teacher(settings, examples_of(split.train, "", in_passages=True), work)
    print(f"The teacher is in {trained.folder}. `comity-train train --work {work}` will use it.")
