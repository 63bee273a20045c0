"""Pausing a real service from outside, so that no test depends on how fast a model is."""

import os
from contextlib import contextmanager

from tests.service.bento import CHECKOUT

# Python imports it first in every process of the service.
_SITECUSTOMIZE = """
import pathlib, time

def wait(name):
    while pathlib.Path(__file__).with_name(name).exists():
        time.sleep(0.01)

wait("start")
from comity.serving import preparation
from comity.serving.text_runner import TextRunner

# Every text goes to the queue, even one that the first stage clears.
preparation._LOOP_S_PER_TURN = 0

def work(self, units, original=TextRunner.work):
    wait("work")
    return original(self, units)

TextRunner.work = work
"""


class Brake:
    """It acts on a service that was started with `env`."""

    def __init__(self, folder):
        self._folder = folder
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        self.env = {"PYTHONPATH": os.pathsep.join([str(folder), str(CHECKOUT)])}

    @contextmanager
    def holding(self, what="work"):
        """Meanwhile no batch of texts is scored or, with `start`, no new process gets going."""
        (self._folder / what).touch()
        try:
            yield
        finally:
            (self._folder / what).unlink()
