"""`comity-train classical`: train a TF-IDF model and export it."""

from pathlib import Path
from typing import Annotated

import typer

from comity.errors import BadInput
from comity_training.cli import labelled


def classical(
    recipe: Annotated[
        str, typer.Argument(help="toxicity, incivility, tone, or the path of a .toml recipe.")
    ],
    output: Annotated[Path, typer.Option(help="The folder to give to `comity serve --models`.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="cart, knn, logistic_regression, naive_bayes, random_forest, svm, linear_svm "
            "or gradient_boosting.",
            show_default="the recipe's",
        ),
    ] = None,
    data: labelled.Data = None,
    own: labelled.Own = None,
    text_column: labelled.TextColumn = None,
    label_column: labelled.LabelColumn = None,
    positive: labelled.Positive = None,
    group_column: labelled.GroupColumn = None,
) -> None:
    """Train a classical model on TF-IDF, calibrate it, and export it."""
    from comity_training.classical.export import train_and_export
    from comity_training.classical.recipe import load_classical_recipe
    from comity_training.data.own import load_own
    from comity_training.data.public import load_sets

    settings = load_classical_recipe(recipe, model)
    if data is None and own is None:
        raise BadInput("give --data with the public sets, --own with your labelled file, or both")
    sets = load_sets(data) if data else {}
    if own:
        columns = {"text_column": text_column, "label_column": label_column, "positive": positive}
        sets["own"] = load_own(
            own, **columns, group_column=group_column, detector=settings.detector
        )
    manifest = train_and_export(settings, sets, output)
    print(f"Exported {manifest.version} to {output / settings.detector}.")
    print(f"Measure it with `comity-train evaluate {settings.detector} --models {output} ...`")
    print(f"and serve it with `comity serve --models {output}`.")
