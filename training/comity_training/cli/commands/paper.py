"""`comity-train paper`."""

from pathlib import Path
from typing import Annotated

import typer

from comity.errors import BadInput


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(paper)


def paper(
    recipe: Annotated[
        str,
        typer.Argument(help="incivility, incivility-cut, toxicr, toxicr-cut, or a .toml file."),
    ],
    data: Annotated[Path, typer.Option(help="The folder that `fetch` filled.")] = Path("data"),
    output: Annotated[
        Path | None, typer.Option(help="Where results go.", show_default="runs/RECIPE")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Run just this experiment; may be repeated.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="List the experiments and stop.")] = False,
) -> None:
    """Rerun a paper's experiments. A run that was stopped carries on where it was."""
    from comity_training.papers.recipe import load_experiments
    from comity_training.papers.report import write_report
    from comity_training.papers.running import Runner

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

    output = output or Path("runs") / Path(recipe).stem
    runner = Runner(experiments, data, output / ".journal")
    for experiment in chosen:
        runner.check(experiment)
    try:
        for experiment in chosen:
            folder = output / experiment.name
            table = write_report(runner.run(experiment), folder)
            typer.echo(f"{experiment.name} (in {folder})\n\n{table}")
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename or output}: {error.strerror}") from error
