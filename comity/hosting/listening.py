"""Sockets to listen on."""

import ipaddress
import os
import socket
import sys
from contextlib import suppress

from comity.errors import BadInput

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
