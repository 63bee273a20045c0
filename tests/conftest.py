import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["BENTOML_DO_NOT_TRACK"] = "true"

pytest_plugins = ["tests.browser", "tests.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED
