"""The outside programs that these tests run. `make test` installs them."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

# Before PATH, where `kubectl` may be a cloud provider's wrapper.
_INSTALLED = Path(__file__).resolve().parents[2] / ".tools" / "k8s" / "bin"


def find_program(name):
    return shutil.which(name, path=_INSTALLED) or shutil.which(name)


def program(name):
    path = find_program(name)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{name} is not installed (see CONTRIBUTING.md)")
    return path


def output_of(name, *args, cwd=None):
    done = subprocess.run(
        [program(name), *map(str, args)], capture_output=True, text=True, cwd=cwd, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def daemon(name, *args, folder):
    """Run a server, and give a function that fails with its log if it has exited."""
    log = folder / f"{name}.log"
    with log.open("wb") as sink:
        process = subprocess.Popen([program(name), *args], stdout=sink, stderr=sink, cwd=folder)

    def check_alive():
        assert process.poll() is None, log.read_text()[-3000:]

    try:
        yield check_alive
    finally:
        process.kill()
        process.wait()
