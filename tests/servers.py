"""Real services on free loopback ports, for every test that needs one."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

SERVE = (sys.executable, "-m", "comity", "serve")
PATIENCE_S = 240


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=PATIENCE_S):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout} s: {condition}"
        time.sleep(0.05)
    return value


def service_environment(env=None):
    """This process's environment without its COMITY_* settings, on ports of the system's choice."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("COMITY_", "OTEL_"))}
    # Or every service would compile all its libraries again, which is most of its start-up.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    own = {
        "COMITY_PORT": "0",
        "COMITY_GRPC_PORT": "0",
        # No test may reach GitHub: one that wants look-ups names its own stand-in.
        "COMITY_GITHUB_API_URL": f"http://127.0.0.1:{free_port()}",
    }
    return inherited | own | {name: str(value) for name, value in (env or {}).items()}


@dataclass
class Service:
    process: subprocess.Popen
    log_path: Path
    url: str = ""
    grpc_address: str = ""

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not ended, f"the service ended:\n{self.log()}"
            return match

        return wait_until(found)

    def wait_until_ready(self):
        line = self.wait_for_log(r"\bready\b.*url.*\n")[0]
        self.url = re.search(r'url(?:=|": ")([^\s"]+)', line)[1]
        if grpc := re.search(r'grpc(?:=|": ")([^\s"]+)', line):
            self.grpc_address = grpc[1]
        return self

    def metric(self, name, headers=None, **labels):
        """The sum of the series of that name which have these labels."""
        page = httpx.get(f"{self.url}/metrics", headers=headers, timeout=PATIENCE_S).text
        return sum(
            sample.value
            for family in text_string_to_metric_families(page)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )


@contextmanager
def started_service(env=None, args=(), command=None, cwd=None):
    """A service that may not be ready yet. It and its children are stopped at the end."""
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "service.log")
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [*(command or SERVE), *map(str, args)],
                env=service_environment(
                    {"BENTOML_HOME": folder, "XDG_DATA_HOME": folder, **(env or {})}
                ),
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            yield Service(process, log_path)
        finally:
            _stop(process)


@contextmanager
def running_service(env=None, args=(), command=None, cwd=None):
    """`comity serve`, or `command`, once it has logged that it is ready."""
    with started_service(env, args, command, cwd) as service:
        yield service.wait_until_ready()


def _stop(process):
    if process.poll() is not None:
        return
    family = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    try:
        process.wait(60)
    finally:
        process.kill()
        for child in family:
            if child.is_running():
                child.kill()


@pytest.fixture(scope="session")
def service():
    """One service with the default settings, shared by all tests. Do not stop or flood it."""
    with running_service() as running:
        yield running
