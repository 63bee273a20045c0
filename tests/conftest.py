from pathlib import Path

import pytest
from hypothesis import settings

import comity  # noqa: F401  Switches telemetry off before any test loads a library.

pytest_plugins = ["tests.browser", "tests.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED
