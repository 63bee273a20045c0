from pathlib import Path

import pytest
from hypothesis import settings

import comity  # noqa: F401  Switches telemetry off before any test loads a library.

pytest_plugins = ["tests.browser", "tests.quick", "tests.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_make_parametrize_id(val, argname):
    """Bytes can hold a timestamp, as gzip's and zip's do, and all workers must collect alike."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test may read the user's saved GitHub App, or write to the user's database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def public_data():
    """Gives the folder that holds a public data set, as `--data` would name it."""

    def folder_with(name):
        for folder in (Path(__file__).resolve().parents[1] / "data", SHARED / "data"):
            if (folder / name).is_dir():
                return folder
        pytest.skip(f"the {name} data is absent; `comity-train fetch {name}` downloads it")

    return folder_with
