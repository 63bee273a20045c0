"""Clients of a running service. They return its answers and raise the errors of `comity.errors`."""

from comity.client.asynchronous import AsyncClient
from comity.client.synchronous import Client

__all__ = ["AsyncClient", "Client"]
