"""The `comity-train` command. Each subcommand imports what it needs when it runs."""

from importlib.util import find_spec

import typer

from comity.cli.running import run
from comity.errors import ComityError
from comity_training.cli import commands

app = typer.Typer(
    help="Fetch data, and train, evaluate and export Comity's models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _require_training_extra() -> None:
    missing = [name for name in ("torch", "transformers", "sklearn") if find_spec(name) is None]
    if missing:
        raise ComityError(f"{missing[0]} is not installed; in a clone, run: pip install '.[train]'")


def main() -> None:
    """The console script."""
    run(app, commands)
