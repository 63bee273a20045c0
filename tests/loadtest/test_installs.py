"""The load test with only the packages of a plain install, and with the `plot` extra."""

import os
import subprocess
import tomllib

from benchmarks.bench import ROOT
from tests.loadtest.stand_ins import http_stand_in
from tests.service.environments import environment_with

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLAIN, PLOT = PROJECT["dependencies"], PROJECT["optional-dependencies"]["plot"]


def loadtest(python, *flags):
    with http_stand_in() as server:
        command = [python, "-m", "comity", "loadtest", "--url", server.url, "--rate", "20"]
        command += ["--warm-up", "0", "--duration", "0.1", *flags]
        env = {**os.environ, "PYTHONPATH": ""}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    return done, len(server.bodies)


def test_the_plot_extra_draws_the_plot_and_holds_no_test_tools(tmp_path):
    python = environment_with(tmp_path, [*PLAIN, *PLOT])
    installed = {path.name for path in tmp_path.glob("lib/*/site-packages/*")}
    assert "bentoml" in installed and not installed & {"locust", "pytest", "flask", "gevent"}
    done, _ = loadtest(python, "--plot", tmp_path / "plot.svg")
    assert done.returncode == 0, done.stderr
    assert "<svg" in (tmp_path / "plot.svg").read_text()


def test_a_plain_install_runs_a_load_test_and_refuses_a_plot_before_any_load(tmp_path):
    python = environment_with(tmp_path, PLAIN)
    done, requests = loadtest(python)
    assert (done.returncode, requests) == (0, 3), done.stderr
    done, requests = loadtest(python, "--plot", tmp_path / "plot.svg")
    assert (done.returncode, requests) == (2, 0) and "needs matplotlib" in done.stderr
