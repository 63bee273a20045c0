import pytest

from tests.service.samples import client_of


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def client(service):
    with client_of(service) as client:
        yield client
