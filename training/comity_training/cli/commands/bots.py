"""`comity-train bots`: choose, fit and export a bot model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from comity_training.cli import labelled


def bots(
    output: Annotated[Path, Option(help="The folder to give to `comity serve --models`.")],
    recipe: Annotated[
        str, Argument(help="bots, bots-login, bimbas (the paper's study), or a .toml file.")
    ] = "bots",
    data: labelled.Data = None,
    own: labelled.Own = None,
    label_column: labelled.LabelColumn = None,
    events: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Events of the accounts in --own, so GitHub is not asked."),
    ] = None,
    work: Annotated[Path, Option(help="Where checkpoints and the report are kept.")] = Path("runs"),
) -> None:
    """Search classifiers and features, export the best, and measure it. Run it again to resume."""
    from comity.errors import BadInput
    from comity_training.bots.own import load_own_accounts
    from comity_training.bots.recipe import load_bot_recipe
    from comity_training.bots.sources import split_accounts
    from comity_training.checkpoints import Checkpoints
    from comity_training.reports import interval
    from comity_training.research.bimbas.study import run_study

    if own is None and (events or label_column):
        raise BadInput("--events and --label-column describe the file given with --own")
    settings = load_bot_recipe(recipe)
    mine = None
    if own is not None:
        fetched = Checkpoints(work / "github-accounts")
        mine = load_own_accounts(own, fetched, label_column=label_column, events=events or ())
    report = run_study(settings, split_accounts(data, mine), output, work / settings.name)
    print(f"Exported {report['version']} ({report['classifier']}) to {output / settings.model}.")
    for title, key in (("this model", "test"), ("the name heuristic", "test_baseline")):
        figure = interval(report[key]["weighted_f1"])
        print(f"Weighted F1 of {title} on {report['test_accounts']} test accounts: {figure}")
    print(f"The full report is {work / settings.name / 'report.md'}.")
