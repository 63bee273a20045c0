"""Offline training, evaluation and export of Comity's models."""

import comity  # noqa: F401  Switches telemetry off before any other library loads.
