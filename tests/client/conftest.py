import asyncio
from contextlib import ExitStack

import pytest

from comity import AsyncClient, Client
from tests.client.stand_in import StandIn


class _Awaited:
    """An `AsyncClient` behind blocking methods, so that each test holds for both clients."""

    def __init__(self, runner, client):
        self._runner, self._client = runner, client

    def __getattr__(self, name):
        method = getattr(self._client, name)
        return lambda *args, **options: self._runner.run(method(*args, **options))


@pytest.fixture(params=["sync", "async"])
def connect(request, monkeypatch):
    for name in ("COMITY_URL", "COMITY_API_KEY", "COMITY_CA_FILE"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:

        def connect(*args, **options):
            if request.param == "sync":
                return stack.enter_context(Client(*args, **options))
            client = _Awaited(stack.enter_context(asyncio.Runner()), AsyncClient(*args, **options))
            stack.callback(client.aclose)
            return client

        yield connect


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server
