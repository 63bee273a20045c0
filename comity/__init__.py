"""Comity: tone, incivility, toxicity and bot detection for developer platforms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from comity import telemetry

if TYPE_CHECKING:
    from comity.client import AsyncClient, Client
    from comity.detectors.analyzer import Analyzer

__all__ = ["Analyzer", "AsyncClient", "Client"]

_HOMES = {
    "Analyzer": "comity.detectors.analyzer",
    "AsyncClient": "comity.client",
    "Client": "comity.client",
}

telemetry.switch_off()


def __getattr__(name: str) -> Any:
    # On first use, so that a program that only calls the service never loads ONNX Runtime.
    if name not in _HOMES:
        raise AttributeError(f"module 'comity' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
