"""`comity flags`, run in this process to save its start-up."""

import typer
from typer.testing import CliRunner

from comity.cli.commands import flags


def flags_command(*arguments):
    app = typer.Typer()
    flags.register(app)
    done = CliRunner().invoke(app, ["flags", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done
