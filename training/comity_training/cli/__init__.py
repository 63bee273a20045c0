"""The `comity-train` command. Each subcommand imports what it needs when it runs."""

from importlib.util import find_spec

import typer

from comity.cli.running import add_commands, add_group, run
from comity.errors import ComityError
from comity_training.cli.commands import (
    bots,
    check,
    classical,
    compare,
    evaluate,
    fetch,
    importing,
    paper,
    save,
    table,
    teacher,
    threads,
    train,
)

app = typer.Typer(
    help="Fetch data, and train, evaluate and export Comity's models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
add_commands(app, fetch.fetch, table.table, teacher.teacher, train.train, check.check)
add_commands(app, evaluate.evaluate, compare.compare, classical.classical, bots.bots, paper.paper)
add_commands(app, save.save)
app.command("import")(importing.import_classifier)
_FOR_THREADS = threads.sheet, threads.fit, threads.generate, threads.escalation
add_group(app, "threads", "Label threads, and train models on them.", *_FOR_THREADS)


@app.callback()
def _require_training_extra() -> None:
    missing = [name for name in ("torch", "transformers", "sklearn") if find_spec(name) is None]
    if missing:
        raise ComityError(f"{missing[0]} is not installed; in a clone, run: pip install '.[train]'")


def main() -> None:
    """The console script."""
    run(app)
