"""Runners as supervised child processes.

A child listens on a Unix socket that only this user can reach. It writes one line to its standard
output, `READY` or why it cannot start, and stops when its standard input ends, so it never
outlives the gateway, however that dies. One that stops answering `/livez` is killed and replaced.
"""

import asyncio
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from comity.errors import BadInput, ComityError

IMPORT_ROOT = Path(__file__).parents[2]
"""Where to run `python -m comity`. In a bento, Comity is not installed but found there."""
READY = "ready"
_RESTART_WAITS_S = (0, 1, 2, 5, 10)
_START_WAIT_S = 600
_STOP_WAIT_S = 10
_PROBE_EVERY_S = 1
_PROBE_TIMEOUT_S = 5
# More than one, so that a runner is not killed for a moment in which the whole host stalled.
_FAILED_PROBES_TO_REPLACE = 4
# They are emptied rather than removed, or the child would read them from the saved settings.
_GATEWAY_ONLY = {
    f"COMITY_{name}": "" for name in ("API_KEYS", "NO_AUTH", "TLS_CERT", "TLS_KEY", "DRAIN_DELAY_S")
}

_log = logging.getLogger(__name__)


@asynccontextmanager
async def child_runners(names: Sequence[str], key: str) -> AsyncIterator[dict[str, str]]:
    """Start the runners, replace any that dies or freezes, and give their sockets' URLs."""
    if sys.platform == "win32":
        raise BadInput("COMITY_PROCESSES needs Unix sockets; give each runner a URL instead")
    with TemporaryDirectory(prefix="comity-") as folder:
        children = [_Child(name, str(Path(folder, name)), key) for name in names]
        tasks = [asyncio.create_task(child.start()) for child in children]
        try:
            await asyncio.gather(*tasks)
            tasks = [asyncio.create_task(child.keep_alive()) for child in children]
            yield {child.name: Path(child.socket).as_uri() for child in children}
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await asyncio.gather(*(child.stop() for child in children))


class _Child:
    def __init__(self, name: str, socket: str, key: str) -> None:
        self.name = name
        self.socket = socket
        self._key = key
        self._process: Process | None = None
        self._ready = False

    async def start(self) -> None:
        self._ready = False
        Path(self.socket).unlink(missing_ok=True)
        environment = {k: v for k, v in os.environ.items() if k.upper() not in _GATEWAY_ONLY}
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "comity", "serve"),
            *("--runner", self.name, "--child-socket", self.socket),
            stdin=PIPE,
            stdout=PIPE,
            env={**environment, **_GATEWAY_ONLY, "COMITY_RUNNER_KEY": self._key},
            cwd=IMPORT_ROOT,
            # Ctrl+C must reach the gateway alone, which needs its runners until it has drained.
            start_new_session=True,
        )
        assert self._process.stdout is not None
        try:
            async with asyncio.timeout(_START_WAIT_S):
                line = (await self._process.stdout.readline()).decode(errors="replace").strip()
        except TimeoutError:
            _kill(self._process)
            line = f"the {self.name} runner was not ready within {_START_WAIT_S} s"
        if line != READY:
            status = await self._process.wait()
            raise ComityError(line or f"the {self.name} runner ended with status {status}")
        self._ready = True

    async def keep_alive(self) -> None:
        while self._process is not None:
            watching = asyncio.create_task(self._kill_when_frozen(self._process))
            try:
                status = await self._process.wait()
            finally:
                watching.cancel()
            _log.error("the %s runner ended with status %s; restarting it", self.name, status)
            waits = iter(_RESTART_WAITS_S)
            while True:
                await asyncio.sleep(next(waits, _RESTART_WAITS_S[-1]))
                try:
                    await self.start()
                    break
                except (ComityError, OSError) as error:
                    _log.error("the %s runner did not start: %s", self.name, error)

    async def stop(self) -> None:
        process = self._process
        if process is None or process.returncode is not None:
            return
        assert process.stdin is not None
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), _STOP_WAIT_S if self._ready else 0)
        except TimeoutError:
            _kill(process)
            await process.wait()

    async def _kill_when_frozen(self, process: Process) -> None:
        connector = aiohttp.UnixConnector(self.socket, force_close=True)
        timeout = aiohttp.ClientTimeout(total=_PROBE_TIMEOUT_S)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
            failures = 0
            while failures < _FAILED_PROBES_TO_REPLACE:
                await asyncio.sleep(_PROBE_EVERY_S)
                try:
                    async with session.get("http://runner/livez", raise_for_status=True):
                        failures = 0
                except (aiohttp.ClientError, OSError):
                    failures += 1
        _log.error("the %s runner fails its liveness check; killing it", self.name)
        _kill(process)


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
