"""`comity-train threads`: the models of whole conversations."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from comity.cli import options
from comity.cli.commands import threads as serving
from comity.model_store import models_folder

Output = Annotated[Path, Option(help="The folder to give to `comity serve --models`.")]
TextModels = Annotated[
    Path | None, Option(envvar="COMITY_MODELS", help="Text models that replace the bundled ones.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1)]


def sheet(
    sources: serving.Sources,
    output: Annotated[Path, Option(help="The CSV file to write.")],
    limit: serving.Limit = 100,
    issues: Annotated[bool, Option("--issues", help="Fetch a repository's issues too.")] = False,
    bot: serving.Bots = None,
    bots_file: serving.BotsFile = None,
    column: options.Column = None,
    worksheet: options.Sheet = None,
    day_first: serving.DayFirst = None,
) -> None:
    """Turn a repository's pull requests, or any threads, into a sheet for labelling."""
    from comity.errors import BadInput, ComityError
    from comity.offline.files import open_output
    from comity.offline.threads.sources.reading import FileOptions, read_threads
    from comity_training.threads.sheet import write_sheet

    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv"):
        raise BadInput("the sheet is written as CSV, which spreadsheets open; end --output in .csv")
    if output.is_file():
        raise BadInput(f"{output} exists and may hold labels; choose another name, or delete it")
    failures: list[ComityError] = []
    bots = serving.read_bots(bot, bots_file)
    with open_output(output, sources) as stream:
        found = read_threads(
            sources,
            FileOptions(column, worksheet, day_first=day_first),
            limit=limit,
            pulls_only=not issues,
            on_failure=failures.append,
        )
        count = write_sheet(found, stream, bots)
    print(
        f"Wrote {count} threads to {output}. On each one's first row, put yes or no under "
        f"constructive and inclusive; then run `comity-train threads fit {output} --output DIR`.",
        file=sys.stderr,
    )
    serving.raise_failures(failures)


def fit(
    files: Annotated[list[str], Argument(help="Labelled sheets, or JSON threads with labels.")],
    output: Output,
    encoding: Annotated[
        Literal["vectors", "words"],
        Option(help="The incivility encoder's vectors, or the article's word numbers."),
    ] = "vectors",
    role_blind: Annotated[
        bool, Option("--role-blind", help="Export the variant with one layer for everyone.")
    ] = False,
    compare: Annotated[
        bool, Option(help="Also measure the other variant and the built-in combination.")
    ] = True,
    models: TextModels = None,
    bot: serving.Bots = None,
    bots_file: serving.BotsFile = None,
    column: options.Column = None,
    worksheet: options.Sheet = None,
    day_first: serving.DayFirst = None,
    epochs: Annotated[int, Option(min=1)] = 30,
    seed: Seed = 0,
) -> None:
    """Train the role-layered model on your own labels, measure it on fold 0, and export it."""
    from comity.detectors.analyzer import Analyzer
    from comity.offline.threads.sources.reading import FileOptions, read_threads
    from comity_training.threads import conversation
    from comity_training.threads.export import export_conversation
    from comity_training.threads.labelled import labelled_threads

    found = read_threads(files, FileOptions(column, worksheet, day_first=day_first))
    labelled = labelled_threads(found, serving.read_bots(bot, bots_file))
    analyzer = Analyzer(models)
    threads = conversation.readable(labelled, encoding, analyzer)
    counts = f"{len(labelled)} are labelled, and {len(threads)} of those can be assessed"
    print(f"Of {len(found)} threads, {counts}.", file=sys.stderr)
    corpus = conversation.encode(threads, encoding, analyzer)
    variants = {
        blind: conversation.train(corpus, role_blind=blind, epochs=epochs, seed=seed)
        for blind in ((False, True) if compare else (role_blind,))
    }
    names = {False: "role-layered", True: "role-blind"}
    contenders = {names[blind]: trained.predictions for blind, trained in variants.items()}
    if compare:
        contenders["built-in combination"] = conversation.combination_predictions(corpus, analyzer)
    table = conversation.table_of(corpus, contenders)
    manifest = export_conversation(
        corpus,
        variants[role_blind],
        output,
        text_models=models_folder(models),
        sources=[Path(file).name for file in files],
        table=table,
    )
    print(f"{table}\n\nExported the {names[role_blind]} model {manifest.version}.")
    print(f"Use it with `comity serve --models {output}` or `comity threads --models {output}`.")


def generate(
    output: Annotated[Path, Option(help="The JSON Lines file to write.")],
    pairs: Annotated[
        int, Option(min=1, help="Each thread has a twin with the roles swapped.")
    ] = 500,
    seed: Seed = 0,
) -> None:
    """Write labelled threads whose labels depend only on who said what, to try `fit` on."""
    from comity.offline.files import open_output
    from comity_training.threads.generated import generate_threads

    with open_output(output) as stream:
        stream.writelines(json.dumps(thread) + "\n" for thread in generate_threads(pairs, seed))


def escalation(
    data: Annotated[Path, Option(help="The public sets, as `comity-train fetch` saves them.")],
    output: Output,
    models: TextModels = None,
    seed: Seed = 0,
) -> None:
    """Fit the escalation forecast, and measure a conversation's three scores on fold 0."""
    from comity.detectors.analyzer import Analyzer
    from comity.heads import MAIN_HEAD
    from comity_training.data.public import load_sets
    from comity_training.data.split import split_sets
    from comity_training.threads import escalation as training
    from comity_training.threads.figures import figures_of

    analyzer = Analyzer(models)
    versions = [analyzer.model(name).info["version"] for name in MAIN_HEAD]
    # All sets, since the split of each depends on what it shares with the others.
    split = split_sets(load_sets(data))
    validation, test = (
        training.score_threads([row for name in training.SETS for row in part[name]], analyzer)
        for part in (split.validation, split.test)
    )
    forecast, threshold = training.fit_forecast(validation)
    figures = figures_of(test, forecast, threshold, seed)
    manifest = training.export_forecast(forecast, threshold, output, versions, figures)
    print(f"{figures}\n\nExported {manifest.version} to {output / manifest.name}, with its card.")
