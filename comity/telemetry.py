"""Switching off the usage reports that Comity's dependencies would send to their makers."""

import os
import sys

_SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def switch_off() -> None:
    """Run when `comity` is imported, because each library reads its variable as it loads."""
    os.environ.update(_SWITCHES)
    if onnxruntime := sys.modules.get("onnxruntime"):
        # The host program loaded it first. Its later events can still be stopped.
        onnxruntime.disable_telemetry_events()
