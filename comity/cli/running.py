"""What `comity` and `comity-train` share: subcommands, error messages and exit codes."""

import os
import sys
import traceback
from collections.abc import Callable

import typer

from comity.errors import BadInput, ComityError

EXIT_FLAGGED = 1
"""The command found what it was asked to fail on. No failure may exit with this code."""
EXIT_BAD_INPUT = 2
EXIT_FAILED = 3
_EXIT_CLOSED_PIPE = 141
"""What a shell reports for a program that SIGPIPE ended, as `head` ends most of them."""


def add_commands(app: typer.Typer, *commands: Callable[..., None]) -> typer.Typer:
    """Each is named after its function, and the help lists them in this order."""
    for command in commands:
        app.command()(command)
    return app


def add_group(app: typer.Typer, name: str, summary: str, *commands: Callable[..., None]) -> None:
    """A command that has these as its subcommands."""
    group = typer.Typer(help=summary, no_args_is_help=True)
    app.add_typer(add_commands(group, *commands), name=name)


def run(app: typer.Typer) -> None:
    """Run the chosen command. A `ComityError` ends it with one line on standard error."""
    try:
        app()
    except ComityError as error:
        print(f"error: {error.message}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_FAILED)
    except (BrokenPipeError, SystemExit) as error:
        # Typer and Rich catch a closed pipe themselves, and exit with 1 while handling it.
        if isinstance(error, SystemExit) and not isinstance(error.__context__, BrokenPipeError):
            raise
        # Python flushes both streams as it ends, which would fail again.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        sys.exit(_EXIT_CLOSED_PIPE)
    except MemoryError:
        print("error: out of memory; split the input into smaller files", file=sys.stderr)
        sys.exit(EXIT_FAILED)
    except Exception:
        traceback.print_exc()
        sys.exit(EXIT_FAILED)
