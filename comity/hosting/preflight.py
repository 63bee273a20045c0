"""Checks that stop a service which cannot start, with one line that says why."""

import asyncio
import os
import ssl
import subprocess
import sys
from contextlib import AsyncExitStack

from comity.errors import BadInput, ComityError
from comity.hosting.listening import bind, is_public_host
from comity.hosting.loading import IMPORT_ROOT, load_service
from comity.serving.logs import configure_logging
from comity.serving.settings import Settings, load_settings

_TRIAL_SETTINGS = {"host": "127.0.0.1", "grpc_port": 0, "processes": False, "log_level": "error"}
_tried: set[str | None] = set()


def check_listening(settings: Settings) -> None:
    """Refuse a gRPC port in use, keys that were left out, and an unusable certificate."""
    public = is_public_host(settings.host)
    if settings.runner is None:
        bind(settings.host, settings.grpc_port, "--grpc-port (COMITY_GRPC_PORT)").close()
        # A secret made from an unset variable is empty. Stopping here also stops its rollout.
        if public and os.environ.get("COMITY_API_KEYS") == "" and not settings.no_auth:
            raise BadInput("setting COMITY_API_KEYS is empty; give it a key")
    elif (public or settings.api_keys) and not (settings.runner_key or settings.no_auth):
        raise BadInput(
            "give this runner and its gateway the same COMITY_RUNNER_KEY, "
            "or open the runner to anyone with --no-auth"
        )
    if settings.tls_cert is None:
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # An empty password keeps OpenSSL from asking for one at the terminal.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise BadInput(
            "COMITY_TLS_CERT and COMITY_TLS_KEY must be a PEM certificate and its key, "
            f"without a password: {error.strerror}"
        ) from None


def try_starting(runner: str | None) -> None:
    """Exit unless the runner, or else the gateway, can start.

    `bentoml serve` would restart a failing worker for ever. The trial runs in a process of its
    own, so that BentoML's supervisor keeps no model in memory.
    """
    if None in _tried:  # The gateway's trial has loaded every runner.
        return
    _tried.add(runner)
    command = [sys.executable, "-m", __name__, runner or ""]
    if status := subprocess.run(command, cwd=IMPORT_ROOT).returncode:
        sys.exit(status)


async def _start_and_stop(runner: str | None) -> None:
    settings = load_settings().model_copy(update={"runner": runner})
    check_listening(settings)
    settings = settings.model_copy(update=_TRIAL_SETTINGS)
    configure_logging(settings)
    async with AsyncExitStack() as stack:
        await load_service(runner)().open(settings, stack)


if __name__ == "__main__":
    try:
        asyncio.run(_start_and_stop(sys.argv[1] or None))
    except ComityError as error:
        sys.exit(f"error: {error.message}")
