"""The `comity` command. Each subcommand imports what it needs when it runs, so help is quick."""

from importlib.metadata import version
from typing import Annotated

import typer

from comity.cli import commands
from comity.cli.running import run

app = typer.Typer(
    help="Tone, incivility, toxicity and bot detection for developer platforms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("comity"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    from comity.configuration import export_saved_settings

    export_saved_settings()


def main() -> None:
    """The console script."""
    run(app, commands)
