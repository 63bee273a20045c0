"""`comity-train paper`."""

from pathlib import Path
from typing import Annotated

import typer

from comity.errors import BadInput


def paper(
    recipe: Annotated[
        str,
        typer.Argument(
            help="incivility, incivility-cut, toxicr, toxicr-cut, example, or a .toml file."
        ),
    ],
    data: Annotated[Path, typer.Option(help="The folder that `fetch` filled.")] = Path("data"),
    output: Annotated[
        Path | None, typer.Option(help="Where results go.", show_default="runs/RECIPE")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Run just this experiment; may be repeated.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="List the experiments and stop.")] = False,
    keep_bert: Annotated[
        bool,
        typer.Option("--keep-bert", help="Save each first fold's BERT, for `comity-train import`."),
    ] = False,
) -> None:
    """Rerun a paper's experiments. A run that was stopped carries on where it was."""
    from comity_training.research.papers.recipe import load_experiments
    from comity_training.research.papers.report import write_report
    from comity_training.research.papers.running import Runner, can_be_kept

    experiments = load_experiments(recipe)
    by_name = {experiment.name: experiment for experiment in experiments}
    if unknown := set(only or ()) - set(by_name):
        raise BadInput(f"{recipe} has no experiment {min(unknown)!r}, only {', '.join(by_name)}")
    chosen = [by_name[name] for name in only or by_name]
    if plan:
        for experiment in chosen:
            conditions = len(experiment.conditions())
            typer.echo(f"{experiment.name}: {conditions} conditions x {experiment.rounds} folds")
        return

    if keep_bert and not any(can_be_kept(c) for one in chosen for c in one.conditions()):
        raise BadInput("--keep-bert needs an experiment that tunes BERT without previous_message")
    output = output or Path("runs") / Path(recipe).stem
    runner = Runner(experiments, data, output / ".journal", output if keep_bert else None)
    for experiment in chosen:
        runner.check(experiment)
    try:
        for experiment in chosen:
            folder = output / experiment.name
            outcomes = runner.run(experiment)
            typer.echo(f"{experiment.name} (in {folder})\n\n{write_report(outcomes, folder)}\n")
            for kept in filter(None, (outcome.kept for outcome in outcomes)):
                typer.echo(f"Kept a model for `comity-train import` in {kept}")
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename or output}: {error.strerror}") from error
