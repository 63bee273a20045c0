"""BentoML's commands, and the built bento for the tests that serve from it."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.servers import free_port, running_service, service_environment

CHECKOUT = Path(__file__).resolve().parents[2]
BENTOML = (sys.executable, "-m", "bentoml")
_built = []


def bentoml_serve(env=None):
    """`bentoml serve` in the checkout, once it is ready."""
    env = {"COMITY_PORT": free_port(), **(env or {})}
    return running_service(env, command=(*BENTOML, "serve"), cwd=CHECKOUT)


def workers_of(service):
    """The processes that `bentoml serve` started, by the name of their service."""
    found = [(p, p.cmdline()) for p in psutil.Process(service.process.pid).children()]
    return {words[words.index("--service-name") + 1]: process for process, words in found}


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
