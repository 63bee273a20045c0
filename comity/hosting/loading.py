"""Finding the five BentoML services."""

from pathlib import Path
from typing import Any

import bentoml

from comity.artifacts import bundled_models

IMPORT_ROOT = Path(__file__).parents[2]
"""Where to run `python -m comity`. In a bento, Comity is not installed but found there."""

_SERVICES = {
    None: "service:Comity",
    "tone": "runners.tone:Tone",
    "incivility": "runners.civility:Civility",
    "toxicity": "runners.toxicity:Toxicity",
    "bots": "runners.bots:Bots",
}


def load_service(runner: str | None) -> Any:
    """The service of that runner, or else the gateway's."""
    # service.py and runners/ stand beside the bundled models, in a checkout and in a wheel.
    return bentoml.load(_SERVICES[runner], working_dir=str(bundled_models().parent))
