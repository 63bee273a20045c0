"""The outside programs that these tests run. docs/kubernetes.md says how to install them."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest


def program(name):
    path = shutil.which(name)
    if path is None:
        pytest.skip(f"{name} is not on PATH (see docs/kubernetes.md)")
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
