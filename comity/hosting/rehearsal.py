"""A trial start for `bentoml serve`, which would restart a worker that cannot start for ever.

It runs in a process of its own, so that BentoML's supervisor keeps no model in memory.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

from comity.errors import ComityError
from comity.hosting.assembly import open_service
from comity.hosting.listening import check_listening
from comity.serving.logs import configure_logging
from comity.serving.settings import load_settings

_UNSEEN = {"host": "127.0.0.1", "grpc_port": 0, "processes": False, "log_level": "error"}


def rehearse(runner: str | None) -> None:
    """End this process, saying why, unless the runner or else the gateway can start."""
    # In a bento, Comity is not installed but found beside service.py.
    root = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.append({root!r}); import {__name__} as r; r._try({runner!r})"
    if status := subprocess.run([sys.executable, "-c", code]).returncode:
        sys.exit(status)


def _try(runner: str | None) -> None:
    async def start_and_stop() -> None:
        settings = load_settings().model_copy(update={"runner": runner})
        check_listening(settings)
        settings = settings.model_copy(update=_UNSEEN)
        configure_logging(settings)
        async with open_service(runner, settings):
            pass

    try:
        asyncio.run(start_and_stop())
    except ComityError as error:
        sys.exit(f"error: {error.message}")
