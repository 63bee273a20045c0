"""`comity flags`, run in this process to save its start-up."""

import typer
from typer.testing import CliRunner

from comity.cli.commands import flags
from comity.cli.running import add_commands


def flags_command(*arguments):
    app = add_commands(typer.Typer(), flags.export, flags.erase)
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done
