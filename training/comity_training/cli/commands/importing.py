"""`comity-train import`: make a model folder from a transformers classifier."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from comity_training.cli import labelled


def import_classifier(
    model: Annotated[str, typer.Argument(help="A Hugging Face name, or a model's folder.")],
    detector: Annotated[
        Literal["tone", "incivility", "toxicity"], typer.Option(help="The model that it replaces.")
    ],
    output: Annotated[Path, typer.Option(help="The folder to give to `comity serve --models`.")],
    label: Annotated[
        list[str] | None,
        typer.Option(help="Its label that means yes, by name or number; may be repeated."),
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="LABEL=DETECTOR",
            help="Serve another label too, as in obscene=profanity; may be repeated.",
        ),
    ] = None,
    own: labelled.Own = None,
    text_column: labelled.TextColumn = None,
    label_column: labelled.LabelColumn = None,
    positive: labelled.Positive = None,
    group_column: labelled.GroupColumn = None,
) -> None:
    """Export a BERT, RoBERTa, XLM-R, DistilBERT, DeBERTa or ModernBERT classifier for serving.

    With --own, your labels calibrate its score and set its threshold.
    """
    from comity_training.data.own import load_own
    from comity_training.importing.pipeline import import_model

    columns = {"text_column": text_column, "label_column": label_column, "positive": positive}
    rows = load_own(own, **columns, group_column=group_column, detector=detector) if own else None
    manifest = import_model(model, detector, output, labels=label or (), maps=maps or (), own=rows)
    print(f"Imported {manifest.version} to {output / detector}.")
    print(f"See what it changes with `comity-train compare {detector} --models {output}`")
    print(f"and serve it with `comity serve --models {output}`.")
