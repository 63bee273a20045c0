import os
import sys
from typing import NamedTuple

import pytest
import typer

from comity.bots.classifier import BotClassifier
from comity.cli.running import run
from tests.github.stand_in import GitHubStandIn


@pytest.fixture(autouse=True)
def github(monkeypatch):
    """Every test has its own stand-in as the configured GitHub, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith("COMITY_") or name == "GITHUB_API_KEY":
            monkeypatch.delenv(name)
    with GitHubStandIn() as stand_in:
        monkeypatch.setenv("COMITY_GITHUB_API_URL", stand_in.url)
        yield stand_in


@pytest.fixture(scope="session")
def classifier():
    return BotClassifier()


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(commands, *arguments):
        app = typer.Typer(pretty_exceptions_enable=False, rich_markup_mode=None)
        monkeypatch.setattr(sys, "argv", ["comity", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            run(app, commands)
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return call
