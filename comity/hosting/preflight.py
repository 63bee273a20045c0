"""Checks that stop a service which cannot start, with one line that says why."""

import difflib
import logging
import os
import re
import subprocess
import sys

from comity.configuration import variables
from comity.errors import BadInput
from comity.hosting.children import IMPORT_ROOT
from comity.hosting.listening import bind, is_public_host, tls_context
from comity.serving.logs import configure_logging
from comity.serving.settings import Settings

# Kubernetes makes these from the names of Services, and the rest are for Comity's clients.
_NOT_SETTINGS = re.compile(r"(.+_)?(SERVICE_.+|PORT(_\d.*)?)|URL|CA_FILE|DATA_MIRROR")
_LOCATION = re.compile(r"_(URL|URI|PATH|DIR|FILE)$")

_log = logging.getLogger(__name__)
_tried: set[str | None] = set()


def check(settings: Settings) -> None:
    """Raise `BadInput` for what can be found wrong before any model is loaded."""
    configure_logging(settings)
    check_names(settings)
    check_listening(settings)


def check_names(settings: Settings) -> None:
    """Refuse a variable that was probably meant to be a setting which is not set."""
    known = {name.removeprefix("COMITY_") for name in variables()}
    given = {
        name.upper().removeprefix("COMITY_")
        for name, value in os.environ.items()
        if value and name.upper().startswith("COMITY_")
    }
    # A client's COMITY_API_KEY is no mistake beside a service that is meant to have no API keys.
    settled = given | ({"API_KEYS"} if settings.runner or settings.no_auth else set())
    for name in sorted(given - known):
        if _NOT_SETTINGS.fullmatch(name):
            continue
        stem = _LOCATION.sub("", name)
        close = [stem] if stem in known else difflib.get_close_matches(name, known, 1, 0.8)
        if not close:
            _log.warning("COMITY_%s is not a setting, and is ignored", name)
        elif close[0] not in settled:
            raise BadInput(f"COMITY_{name} is not a setting; unset it, or set COMITY_{close[0]}")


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
    tls_context(settings)


def try_starting(runner: str | None) -> None:
    """Exit unless the runner, or else the gateway, can start.

    `bentoml serve` would restart a failing worker for ever. The trial runs in a process of its
    own, so that BentoML's supervisor keeps no model in memory.
    """
    if None in _tried:  # The gateway's trial has loaded every runner.
        return
    _tried.add(runner)
    command = [sys.executable, "-m", "comity", "serve", "--trial"]
    environment = {**os.environ, "COMITY_RUNNER": runner or ""}
    if status := subprocess.run(command, cwd=IMPORT_ROOT, env=environment).returncode:
        sys.exit(status)
