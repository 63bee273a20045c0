"""The `comity` command. Each subcommand imports what it needs when it runs, so help is quick."""

from importlib.metadata import version
from typing import Annotated

import typer

from comity.cli.commands import analyze, bots, flags, github, gpu_check, loadtest, serve, threads
from comity.cli.running import add_commands, add_group, run

app = typer.Typer(
    help="Tone, incivility, toxicity and bot detection for developer platforms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
add_commands(app, serve.serve, analyze.analyze, threads.threads, bots.bots)
add_commands(app, loadtest.loadtest, gpu_check.gpu_check)
add_group(app, "github", "Connect a GitHub organisation to the queue.", github.setup, github.scan)
add_group(app, "flags", "Export or erase what the review queue holds.", flags.export, flags.erase)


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
    run(app)
