"""`comity-train check`: the release check."""

from pathlib import Path
from typing import Annotated

import typer

from comity.cli.running import EXIT_FLAGGED
from comity.heads import MAIN_HEAD


def check(
    models: Annotated[Path, typer.Option(help="The folder or store tag of the candidate.")],
    data: Annotated[Path, typer.Option(help="The folder that `comity-train fetch` filled.")],
    against: Annotated[
        Path | None, typer.Option(help="That of the old models.", show_default="the bundled ones")
    ] = None,
) -> None:
    """Score new text models beside the old ones and TF-IDF, on the validation rows.

    Exits with 1 when they are clearly worse than either on any set.
    """
    from comity.detectors.analyzer import Analyzer
    from comity_training.data.table import build_table
    from comity_training.evaluation import release
    from comity_training.evaluation.baseline import Baseline
    from comity_training.evaluation.public import Answers, detectors_of

    new, old = Analyzer(models), Analyzer(against)
    detectors = set(detectors_of(new, MAIN_HEAD)).intersection(detectors_of(old, MAIN_HEAD))
    table = build_table(data)
    rivals = {"Old": Answers(old), release.BASELINE: Answers(Baseline(table))}
    validation = [row for row in table if row.part == "validation"]
    print(f"| Set | Measure | Candidate | {' | '.join(rivals)} | Clearly worse than |")
    print("|---" * (4 + len(rivals)) + "|")
    failed = False
    for data_set, measure, values, beaten_by in release.check(
        Answers(new), rivals, validation, detectors
    ):
        cells = (f"{value:.3f}" for value in values.values())
        print(f"| {data_set} | {measure} | {' | '.join(cells)} | {', '.join(beaten_by)} |")
        failed |= bool(beaten_by)
    if failed:
        raise typer.Exit(EXIT_FLAGGED)
