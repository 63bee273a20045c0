import os

import pytest

from tests.github import descriptions
from tests.github.stand_in import GitHubStandIn


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("COMITY_") and name != "COMITY_CHROMIUM":
            monkeypatch.delenv(name)
    monkeypatch.setenv("COMITY_GITHUB_API_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("COMITY_GITHUB_WRITE_PAUSE_S", "0")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


@pytest.fixture
def bare_github(monkeypatch):
    """A GitHub on which Comity has no App."""
    if not descriptions.PRESENT:
        pytest.skip(descriptions.ABSENT)
    with GitHubStandIn() as stand_in:
        monkeypatch.setenv("COMITY_GITHUB_API_URL", stand_in.url)
        yield stand_in


@pytest.fixture
def github(bare_github, monkeypatch, tmp_path):
    """A GitHub with the App installed on `acme`, and Comity's settings to match."""
    for name, value in bare_github.app_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    return bare_github
