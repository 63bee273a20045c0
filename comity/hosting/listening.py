"""Sockets to listen on."""

import ipaddress
import os
import socket
import ssl

from comity.errors import BadInput
from comity.serving.settings import Settings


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


def address_of(bound: socket.socket) -> str:
    """Its host and port, as a URL has them."""
    host, port, *_ = bound.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    """For the certificate of the settings, if they have one."""
    if settings.tls_cert is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        # An empty password keeps OpenSSL from asking for one at the terminal.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise BadInput(
            "COMITY_TLS_CERT and COMITY_TLS_KEY must be a PEM certificate and its key, "
            f"without a password: {error.strerror}"
        ) from None
    return context


def is_public(bound: socket.socket) -> bool:
    """Whether other hosts can reach a socket."""
    over_ip = bound.family in (socket.AF_INET, socket.AF_INET6)
    return over_ip and not ipaddress.ip_address(bound.getsockname()[0]).is_loopback


def is_public_host(host: str) -> bool:
    """Whether other hosts could reach a port on that address."""
    with bind(host, 0, "--port") as probe:
        return is_public(probe)
