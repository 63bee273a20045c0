"""The `comity` command. Each subcommand imports what it needs when it runs, so help is quick."""

import typer

from comity.cli.running import run

app = typer.Typer(
    help="Tone, incivility, toxicity and bot detection for developer platforms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    """The console script."""
    run(app)
