"""Turning errors into messages and exit codes, for both of Comity's commands."""

import pkgutil
import sys
from importlib import import_module
from types import ModuleType

import typer

from comity.cli.exits import failures_exit_with
from comity.errors import BadInput, ComityError

EXIT_FLAGGED = 1
"""The command worked and found what it was asked to fail on."""
EXIT_BAD_INPUT = 2
EXIT_FAILED = 3


@failures_exit_with(EXIT_FAILED)
def run(app: typer.Typer, commands: ModuleType) -> None:
    """Run one of a package's commands; a `ComityError` ends it with one line on standard error."""
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    try:
        app()
    except ComityError as error:
        print(f"error: {error.message}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_FAILED)
