import pytest

from tests.integrations import callers
from tests.servers import running_service


@pytest.fixture(scope="package")
def guarded():
    """A service with API keys."""
    env = {
        "COMITY_API_KEYS": f"another-key,{callers.KEY}",
        "COMITY_ACCESS_LOG": "true",
        "COMITY_PERSPECTIVE_ORIGINS": "https://Forum.example:443/, http://127.0.0.1:8080",
    }
    with running_service(env=env) as server:
        yield server
