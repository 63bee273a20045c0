"""Starting Locust's process, checking that each route answers, and running the stages."""

import json
import os
import ssl
import subprocess
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from comity.errors import BadInput, ComityError, Unavailable
from comity.loadtest.routes import Requests
from comity.loadtest.scenario import CONNECTION_FAILED, OK, TIMEOUT, Sample, Stage, Target
from comity.loadtest.summary import Observed

# Locust must be imported before anything imports ssl.
_PROGRAM = "import locust; from comity.loadtest.swarm import main; main()"
_BUSY = ("429", "RESOURCE_EXHAUSTED", "504")
_DOWN = (CONNECTION_FAILED, TIMEOUT, "502", "503", "UNAVAILABLE", "DEADLINE_EXCEEDED")


class Driver:
    """The parent's end of the conversation with `swarm`."""

    def __init__(self, target: Target, process: subprocess.Popen[str]) -> None:
        self._target, self._process = target, process
        # On standard input, the key stays out of the list of processes.
        self._send(asdict(target))

    def check(self, requests: Requests) -> None:
        """Send one request, so that a wrong address or key is told at once and by its cause."""
        self._order(requests.path, requests.bodies[:1], None)
        report = self._receive()
        outcome, content = report["outcome"], b64decode(report["content"])
        where = f"{self._target.url.rstrip('/')}{requests.path}"
        if outcome == OK and not (self._target.is_grpc or content.lstrip().startswith(b"{")):
            raise BadInput(f"{where} does not answer in JSON; is --url a Comity service?")
        if outcome == OK or outcome in _BUSY:
            return
        if outcome in ("401", "UNAUTHENTICATED"):
            reason = "refused the key" if self._target.api_key else "needs a key"
            raise BadInput(f"{where} {reason}; give one with --api-key or COMITY_API_KEY")
        reason = f"{outcome}: {_message(content)}".removesuffix(": ")
        if outcome in _DOWN:
            hint = "; for a private authority, give --ca-file" if "CERTIFICATE" in reason else ""
            raise Unavailable(f"no answer from {where} ({reason}){hint}")
        raise BadInput(f"{where} refused a trial request ({reason})")

    def run(
        self, stage: Stage, requests: Requests, on_progress: Callable[[float], None]
    ) -> Observed:
        """Run one stage. Ctrl-C ends it early, with what has been answered so far."""
        samples: list[Sample] = []
        now_s = cpu_share = 0.0
        try:
            self._order(requests.path, requests.bodies, stage)
            while True:
                report = self._receive()
                samples.extend(Sample(*sample) for sample in report["samples"])
                now_s, cpu_share = report["now_s"], report["cpu_share"]
                on_progress(min(now_s, stage.duration_s) + stage.warm_up_s)
                if report["last"]:
                    return Observed(samples, stage.duration_s, cpu_share)
        except KeyboardInterrupt:
            seconds = min(max(now_s, 0.0), stage.duration_s)
            return Observed(samples, seconds, cpu_share, interrupted=True)

    def _order(self, path: str, bodies: Sequence[bytes], stage: Stage | None) -> None:
        encoded = [b64encode(body).decode() for body in bodies]
        self._send({"path": path, "bodies": encoded, "stage": stage and asdict(stage)})

    def _send(self, message: dict[str, Any]) -> None:
        with suppress(BrokenPipeError):  # `_receive` tells of the process's end.
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def _receive(self) -> Any:
        assert self._process.stdout is not None
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise ComityError(f"Locust's process ended with status {self._process.wait()}")


@contextmanager
def driving(target: Target) -> Iterator[Driver]:
    """A driver whose process ends with the block."""
    if target.ca_file:
        try:
            ssl.create_default_context(cafile=target.ca_file)
        except OSError as error:
            raise BadInput(f"cannot read {target.ca_file} as PEM certificates: {error}") from error
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={"GRPC_VERBOSITY": "NONE", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for this process, which has a report to write.
        start_new_session=True,
    )
    try:
        yield Driver(target, process)
    finally:
        process.kill()
        with suppress(OSError):
            process.communicate()


def _message(content: bytes) -> str:
    """The service's explanation, made safe for a terminal."""
    text = content.decode(errors="replace")
    with suppress(ValueError, KeyError, TypeError):
        text = str(json.loads(text)["error"]["message"])
    return "".join(filter(str.isprintable, " ".join(text.split())))[:300]
