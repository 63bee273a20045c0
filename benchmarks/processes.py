"""Starting and stopping the benchmark's servers and workers, and reading their memory use."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from benchmarks.bench import HOST, ROOT, Bench
from comity.errors import Unavailable
from comity.loadtest.scenario import Target

_START_TIMEOUT_S = 600
_REQUEST_TIMEOUT_S = 60
# No contender may contact another host.
_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "INFINITY_ANONYMOUS_USAGE_STATS": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "COMITY_GITHUB_API_URL": f"http://{HOST}:9",
}
# Every contender runs on its defaults, whatever the shell has set.
_IGNORED_VARIABLES = ("COMITY_", "INFINITY_", "OTEL_", "OMP_", "MKL_", "MALLOC_")


class Memory(NamedTuple):
    """A process tree's resident megabytes: now, and at each process's highest since it started."""

    rss_mb: float
    peak_mb: float


@dataclass(frozen=True)
class Child:
    """A process that the benchmark started. Its standard error goes to `log`."""

    name: str
    process: subprocess.Popen[str]
    log: Path

    def failure(self, what: str) -> Unavailable:
        tail = self.log.read_text(errors="replace")[-600:].strip()
        return Unavailable(f"{self.name} {what}. Its log ends: {tail}")

    def memory(self) -> Memory:
        root = psutil.Process(self.process.pid)
        family = [root, *root.children(recursive=True)]
        rss = sum(process.memory_info().rss for process in family)
        return Memory(round(rss / 1e6, 1), round(sum(map(_peak_bytes, family)) / 1e6, 1))


def _peak_bytes(process: psutil.Process) -> int:
    """Only Linux keeps the highest figure; elsewhere this is the present one."""
    status = Path(f"/proc/{process.pid}/status")
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+) kB", status.read_text())
    return int(peak[1]) * 1024 if peak else int(process.memory_info().rss)


class Server(NamedTuple):
    child: Child
    port: int
    api_key: str | None = None

    @property
    def target(self) -> Target:
        return Target(f"http://{HOST}:{self.port}", self.api_key, timeout_s=_REQUEST_TIMEOUT_S)


@contextmanager
def started(
    bench: Bench,
    name: str,
    command: Sequence[object],
    *,
    pipes: bool = False,
    cwd: Path = ROOT,
    settings: Mapping[str, str] | None = None,
) -> Iterator[Child]:
    """Run `command` for the length of the block; it imports its modules from `cwd`."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_IGNORED_VARIABLES)}
    inherited |= settings or {}
    homes = dict.fromkeys(("INFINITY_HOME", "XDG_DATA_HOME"), str(bench.logs))
    log = bench.logs / f"{name}.log"
    with log.open("a") as output:
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env=inherited | _OFFLINE | homes | {"PYTHONPATH": str(cwd)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if pipes else output,
            stderr=output,
            text=True,
        )
    try:
        yield Child(name, process, log)
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
        with suppress(OSError):
            process.communicate()


@contextmanager
def comity_service(
    bench: Bench,
    checkout: Path | None = None,
    models: Path | None = None,
    settings: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """`comity serve` on the CPU with default settings but these, from this checkout or another."""
    port = free_port()
    command = [sys.executable, "-m", "comity", "serve", "--host", HOST, "--port", port]
    command += ["--grpc-port", 0, "--device", "cpu"]
    command += ["--models", models or (checkout / "models" if checkout else bench.models)]
    name = "baseline" if checkout else "service"
    with started(bench, name, command, cwd=checkout or ROOT, settings=settings) as child:
        yield when_ready(child, port, "/readyz")


def when_ready(child: Child, port: int, path: str) -> Server:
    """Wait until `path` answers."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    with httpx.Client(trust_env=False) as client:
        while child.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"http://{HOST}:{port}{path}").is_success:
                    return Server(child, port)
            time.sleep(0.2)
    raise child.failure("did not start")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])
