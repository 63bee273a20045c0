"""Starting, loading and stopping the servers that are measured."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

from benchmarks.bench import ROOT
from benchmarks.corpus import batched
from comity.errors import Unavailable
from comity.loadtest.generator import Generator
from comity.loadtest.scenario import OK, Request, Target

HOST = "127.0.0.1"
_PATIENCE_S = 300
# No server may contact another host.
_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "INFINITY_ANONYMOUS_USAGE_STATS": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "COMITY_GITHUB_API_URL": f"http://{HOST}:9",
}
# Every server runs on its defaults, whatever the shell has set.
_IGNORED_VARIABLES = ("COMITY_", "INFINITY_", "OTEL_", "OMP_", "MKL_", "MALLOC_")


def text_requests(path: str, texts: Sequence[str], batch: int) -> list[Request]:
    """One for each full batch."""
    return [Request(path, json.dumps({"texts": some}).encode()) for some in batched(texts, batch)]


@dataclass(frozen=True)
class Server:
    """A process that is ready for requests."""

    process: psutil.Process
    target: Target

    def rate(self, requests: Iterable[Request], callers: int, seconds: float = inf) -> float:
        """Requests a second, until they or the time run out. Every one must succeed."""
        samples = Generator(self.target, requests).closed_loop(callers, seconds)
        if failures := {sample.outcome for sample in samples} - {OK}:
            raise Unavailable(f"{self.target.url} answered {', '.join(failures)}")
        return len(samples) / max(sample.due_s + sample.latency_s for sample in samples)

    def family(self) -> list[psutil.Process]:
        """The process, and all that it started."""
        return [self.process, *self.process.children(recursive=True)]

    def peak_mb(self) -> int:
        """The most resident memory that the processes have held."""
        status = "".join(Path(f"/proc/{one.pid}/status").read_text() for one in self.family())
        return round(sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) * 1024 / 1e6)


def comity(checkout: Path = ROOT, **settings: str) -> AbstractContextManager[Server]:
    """A checkout's `comity serve` on the CPU, with default settings but these variables."""
    command = [sys.executable, "-m", "comity", "serve", "--grpc-port", "0", "--device", "cpu"]
    return serving([*command, "--models", checkout / "models"], checkout, "/readyz", **settings)


@contextmanager
def serving(command: Sequence[Any], cwd: Path, probe: str, **settings: str) -> Iterator[Server]:
    """Run a server that takes --host and --port, and that imports its modules from `cwd`."""
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
    target = Target(f"http://{HOST}:{port}", timeout_s=_PATIENCE_S)
    env = {k: v for k, v in os.environ.items() if not k.startswith(_IGNORED_VARIABLES)}
    with TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        env |= _OFFLINE | settings | {"PYTHONPATH": str(cwd)}
        env |= {"INFINITY_HOME": home, "XDG_DATA_HOME": home}
        command = [*command, "--host", HOST, "--port", str(port)]
        with subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log) as process:
            try:
                if not _becomes_ready(process, target.url + probe):
                    tail = Path(log.name).read_text(errors="replace")[-600:]
                    raise Unavailable(f"the server in {cwd} did not start. Its log ends: {tail}")
                yield Server(psutil.Process(process.pid), target)
            finally:
                process.terminate()


def _becomes_ready(process: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + _PATIENCE_S
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(url).is_success:
                    return True
            time.sleep(0.2)
    return False
