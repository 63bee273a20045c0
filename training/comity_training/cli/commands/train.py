"""`comity-train train`: rebuild text models from the public data, or teach one your own labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comity.artifacts import MANIFEST, find_model, verify_model
from comity.errors import BadInput
from comity.heads import MAIN_HEAD
from comity_training.cli import labelled

if TYPE_CHECKING:
    from comity_training.encoder.retraining import Outcome

_ENGLISH = "english"


def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help="toxicity, incivility, tone, english for all three, multilingual, or a .toml file."
        ),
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
        Path | None,
        typer.Option(help="The exported model that --own corrects, or a multilingual one to tune."),
    ] = None,
    work: Annotated[Path, typer.Option(help="Where checkpoints are kept.")] = Path("runs"),
) -> None:
    """With --own, correct a model by your labels, in seconds. With --data, rebuild it first.

    A rebuild takes hours on a CPU. Run it again to resume.
    """
    from comity_training.data.own import load_own
    from comity_training.encoder.recipe import load_recipe
    from comity_training.multilingual.recipe import is_multilingual

    if start_from is not None and not (start_from / MANIFEST).exists():
        raise BadInput(f"--start-from {start_from} is not a model: it has no {MANIFEST}")
    if recipe != _ENGLISH and is_multilingual(recipe):
        if own:
            raise BadInput("the multilingual model takes no --own; name your files as `comments`")
        _train_multilingual(recipe, data, catalogues, output, work, start_from)
        return
    if data is None and own is None:
        raise BadInput("give --data with the public sets, --own with your labelled file, or both")
    if own and recipe == _ENGLISH:
        raise BadInput("name the one model that the labels of --own are about")
    if data and start_from:
        raise BadInput("--data rebuilds a model from its teachers, so it takes no --start-from")

    recipes = [load_recipe(name) for name in (MAIN_HEAD if recipe == _ENGLISH else [recipe])]
    detector = recipes[0].detector
    if start_from and (name := verify_model(start_from).name) != detector:
        raise BadInput(f"--start-from {start_from} holds a {name} model, not a {detector} model")
    columns = {"text_column": text_column, "label_column": label_column, "positive": positive}
    rows = load_own(own, **columns, group_column=group_column, detector=detector) if own else []
    if data:
        from comity_training.data.table import build_table
        from comity_training.encoder import pipeline

        corpus = pipeline.Corpus(build_table(data), work)
        for one in recipes:
            print(f"Exported {pipeline.train(one, corpus, output).version} to {output}.")
        start_from = output / detector
    if own:
        from comity_training.encoder.retraining import retrain

        outcome = retrain(start_from or find_model(detector), rows, output)
        print(f"Exported {outcome.manifest.version} to {output}.\n")
        _report(outcome)
    print(f"Serve it with `comity serve --models {output}`.")


def _report(outcome: "Outcome") -> None:
    from comity_training.encoder.retraining import FEWEST_TO_TELL

    _, positive, negative, written = outcome
    print("| Comments that it had not seen | Number | Flagged before | Flagged now |")
    print("|---|---|---|---|")
    names = ("Yours, labelled yes", "Yours, labelled no", "Written abuse that was flagged")
    for name, counts in zip(names, (positive, negative, written), strict=True):
        print(f"| {name} | {counts.rows} | {counts.before} | {counts.after} |")
    print()
    if all(counts.before == counts.after for counts in (positive, negative, written)):
        print(
            "warning: no correction made fewer mistakes without losing recall, so the scores are "
            "the old model's",
            file=sys.stderr,
        )
    if min(positive.rows, negative.rows) < FEWEST_TO_TELL:
        print(
            f"warning: too few to tell whether it is better: {positive.rows} rows say yes and "
            f"{negative.rows} say no, and it takes {FEWEST_TO_TELL} of each",
            file=sys.stderr,
        )


def _train_multilingual(
    recipe: str,
    data: Path | None,
    catalogues: Path | None,
    output: Path,
    work: Path,
    start_from: Path | None,
) -> None:
    from comity_training.data.catalogues import SYSTEM_FOLDER
    from comity_training.data.table import build_table
    from comity_training.encoder.pipeline import Corpus
    from comity_training.multilingual import pipeline
    from comity_training.multilingual.recipe import load_multilingual_recipe

    settings = load_multilingual_recipe(recipe)
    if settings.teachers and data is None:
        raise BadInput("the recipe's teachers learn from the public sets; give --data")
    english = Corpus(build_table(data) if data and settings.teachers else [], work)
    locales = catalogues or SYSTEM_FOLDER
    manifest = pipeline.train(settings, english, data, locales, output, start_from)
    print(f"Exported {manifest.version}. Serve it with `comity serve --models {output}`.")
