import os

import pytest

from comity.bots.classifier import BotClassifier
from tests.files.running import run_main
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


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda main, *arguments: run_main(main, arguments, capsys)
