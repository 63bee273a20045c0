import threading
from pathlib import Path

import pytest

from comity.inference import gpu_health
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions
from tests.gpu.stand_in import StandInGpu

TINY = Path(__file__).parents[1] / "stored" / "encoder"


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(gpu_health, "_failed", threading.Event())
    return StandInGpu(monkeypatch.setattr)


@pytest.fixture
def load(gpu):
    """Loads a tiny toxicity model."""

    def on(device, max_batch_tokens=1024):
        return load_text_model("toxicity", TINY, EngineOptions(device, 1, max_batch_tokens))

    return on
