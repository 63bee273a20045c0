"""`comity-train train`: fine-tune an encoder and export it."""

from pathlib import Path
from typing import Annotated

import typer

from comity.artifacts import MANIFEST, bundled_models, find_model
from comity.errors import BadInput
from comity_training.cli import labelled
from comity_training.cli.commands.compare import print_comparison


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(train)


def train(
    recipe: Annotated[
        str, typer.Argument(help="toxicity, incivility, tone, multilingual, or a .toml recipe.")
    ],
    output: Annotated[Path, typer.Option(help="The folder to give to `comity serve --models`.")],
    data: labelled.Data = None,
    catalogues: labelled.Catalogues = None,
    own: labelled.Own = None,
    text_column: labelled.TextColumn = None,
    label_column: labelled.LabelColumn = None,
    positive: labelled.Positive = None,
    group_column: labelled.GroupColumn = None,
    start_from: Annotated[
        Path | None, typer.Option(help="Carry on from this exported model.")
    ] = None,
    work: Annotated[Path, typer.Option(help="Where checkpoints are kept.")] = Path("runs"),
) -> None:
    """Fine-tune an encoder, calibrate it, and export it. Run it again to resume.

    With --own alone, a bundled recipe adapts the bundled model to your labels. With --own, it
    ends by comparing the new model with the old one.
    """
    from comity_training.comparing.retrained import Baseline
    from comity_training.encoder import pipeline
    from comity_training.encoder.recipe import load_recipe
    from comity_training.multilingual.recipe import is_multilingual

    if is_multilingual(recipe):
        if own or start_from:
            raise BadInput(
                "the multilingual model takes neither --own nor --start-from; name your files in "
                "its recipe as `comments`"
            )
        _train_multilingual(recipe, data, catalogues, output, work)
        return
    settings = load_recipe(recipe)
    if start_from is None and data is None and not recipe.endswith(".toml"):
        start_from = bundled_models() / settings.detector
    elif start_from is None and settings.start_from is not None:
        trained_here = (output / settings.start_from).exists()
        start_from = find_model(settings.start_from, output if trained_here else None)
    elif start_from is not None and not (start_from / MANIFEST).exists():
        raise BadInput(f"--start-from {start_from} is not a model: it has no {MANIFEST}")
    sets = labelled.read_sets(
        data,
        own,
        text_column=text_column,
        label_column=label_column,
        positive=positive,
        group_column=group_column,
        detector=settings.detector,
    )
    baseline = Baseline(settings.detector, sets["own"], start_from) if own else None
    manifest = pipeline.train(settings, sets, output, work, start_from)
    print(f"Exported {manifest.version} to {output / settings.detector}.")
    print(f"Measure it with `comity-train evaluate {settings.detector} --models {output} ...`")
    print(f"and serve it with `comity serve --models {output}`.")
    if baseline is not None:
        print("\nBeside the old model, on the rows that were held out:\n")
        print_comparison(baseline.compare_with(output))


def _train_multilingual(
    recipe: str, data: Path | None, catalogues: Path | None, output: Path, work: Path
) -> None:
    from comity_training.data.catalogues import SYSTEM_FOLDER
    from comity_training.multilingual import pipeline
    from comity_training.multilingual.recipe import load_multilingual_recipe

    settings = load_multilingual_recipe(recipe)
    manifest = pipeline.train(settings, data, catalogues or SYSTEM_FOLDER, output, work)
    print(f"Exported {manifest.version} to {output / manifest.name}.")
    print(f"Measure it with `comity-train evaluate {manifest.name} --models {output} ...`")
    print(f"and serve it with `comity serve --models {output}`.")
