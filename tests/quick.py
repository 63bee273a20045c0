"""`pytest --quick`, which `make check` runs.

What makes a test slow is another program (a service, a browser, a database) or a library for
training. So a test is skipped at the moment that it reaches for either, and none needs a mark.
"""

import sys

import pytest

_SLOW_LIBRARIES = {"playwright", "sklearn", "torch"}


def pytest_addoption(parser):
    about = "Skip every test that starts a program or trains a model."
    parser.addoption("--quick", action="store_true", help=about)


def pytest_sessionstart(session):
    # The process that has xdist's session runs no tests, and must be able to start its workers.
    if session.config.option.quick and not session.config.pluginmanager.has_plugin("dsession"):
        sys.addaudithook(_skip_if_slow)


def _skip_if_slow(event, arguments):
    if event == "subprocess.Popen":
        pytest.skip("it starts a program", allow_module_level=True)
    if event == "import" and (name := arguments[0].partition(".")[0]) in _SLOW_LIBRARIES:
        pytest.skip(f"it needs {name}", allow_module_level=True)
