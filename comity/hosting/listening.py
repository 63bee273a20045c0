"""Ports and certificates, checked before anything slow is loaded."""

import ipaddress
import os
import socket
import ssl
import sys
from contextlib import suppress

from comity.errors import BadInput
from comity.serving.settings import Settings

_OPEN_FILES = 65_536


def bind(host: str, port: int, flag: str) -> socket.socket:
    """A socket that holds the address but takes no connections yet."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError):
        raise BadInput(
            f"cannot listen on {host!r}: no such address; choose another --host"
        ) from None
    # Where a name has both kinds of address, callers are likelier to try IPv4.
    family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    bound = socket.socket(family, kind, protocol)
    try:
        if os.name == "posix":
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except OSError as error:
        bound.close()
        reason = f"cannot listen on {host}:{port}: {error.strerror}"
        raise BadInput(f"{reason}; choose another {flag} or --host") from None
    return bound


def is_public(bound: socket.socket) -> bool:
    """Whether other hosts can reach a socket."""
    return not ipaddress.ip_address(bound.getsockname()[0]).is_loopback


def allow_many_connections() -> None:
    """Raise the limit on open files. At the usual 1,024, a flood would get resets and not 429s."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < most:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def check_listening(settings: Settings) -> None:
    """Refuse a gRPC port in use, keys that were left empty, and an unusable certificate."""
    if settings.runner is None:
        with bind(settings.host, settings.grpc_port, "--grpc-port (COMITY_GRPC_PORT)") as probe:
            # What a secret made from an unset variable gives. It must not open a public service.
            if os.environ.get("COMITY_API_KEYS") == "" and is_public(probe):
                raise BadInput("setting COMITY_API_KEYS is empty; unset it to serve without keys")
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
