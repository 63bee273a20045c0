"""Clients of a running service. They return its answers and raise the errors of `comity.errors`."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Self, TypeAlias, TypeVar

import httpx

from comity.api.accounts import BotsResponse
from comity.api.models import ServedModels
from comity.api.texts import Analysis
from comity.api.threads import ThreadsResponse
from comity.client.base import BaseClient
from comity.client.connection import Attempts
from comity.client.jobs import Job

_T = TypeVar("_T")
_Async: TypeAlias = Coroutine[Any, Any, _T]


class Client(BaseClient[Analysis, BotsResponse, ThreadsResponse, ServedModels]):
    """Calls a running service. It may be shared between threads.

    A job of any size is sent as requests within the service's limits, one after another, and
    its results keep the caller's order. A request that meets a busy or restarting service is
    sent again for up to `retry_for_s`. `url`, `api_key` and `ca_file` (a private certificate
    authority) default to `COMITY_URL`, `COMITY_API_KEY` and `COMITY_CA_FILE`.
    """

    _http_class = httpx.Client

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, job: Job) -> Any:
        for body in job.requests():
            with job.numbering_errors():
                job.add(self._send("POST", job.path, body))
        return job.answer

    def _send(self, method: str, path: str, body: bytes | None = None) -> Any:
        attempts = Attempts(self._connection)
        while True:
            try:
                response = self._http.request(method, path, content=body)
            except httpx.RequestError as error:
                time.sleep(attempts.pause_after_failure(error))
                continue
            if response.is_success:
                return attempts.read(response)
            time.sleep(attempts.pause_after_refusal(response))


class AsyncClient(
    BaseClient[
        _Async[Analysis], _Async[BotsResponse], _Async[ThreadsResponse], _Async[ServedModels]
    ]
):
    """`Client`, with methods to await. It may be shared between the tasks of one event loop."""

    _http_class = httpx.AsyncClient

    async def aclose(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, job: Job) -> Any:
        for body in job.requests():
            with job.numbering_errors():
                job.add(await self._send("POST", job.path, body))
        return job.answer

    async def _send(self, method: str, path: str, body: bytes | None = None) -> Any:
        attempts = Attempts(self._connection)
        while True:
            try:
                response = await self._http.request(method, path, content=body)
            except httpx.RequestError as error:
                await asyncio.sleep(attempts.pause_after_failure(error))
                continue
            if response.is_success:
                return attempts.read(response)
            await asyncio.sleep(attempts.pause_after_refusal(response))
