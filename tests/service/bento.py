"""The built bento, for the tests that serve from it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import service_environment

CHECKOUT = Path(__file__).resolve().parents[2]
BENTOML = (sys.executable, "-m", "bentoml")
_built = []


def build_bento(home, *arguments):
    """Run `bentoml build` with its store in `home`, and give the bento's folder."""
    done = subprocess.run(
        [*BENTOML, "build", "--version", "test", *arguments],
        cwd=CHECKOUT,
        env=service_environment({"BENTOML_HOME": home, "BENTOML_DO_NOT_TRACK": "true"}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return home / "bentos" / "comity" / "test"


@pytest.fixture(scope="session")
def bento(tmp_path_factory):
    """The CPU bento's folder. It is built once, however many modules import this fixture."""
    if not _built:
        _built.append(build_bento(tmp_path_factory.mktemp("bentoml")))
    return _built[0]
