"""The client for asyncio."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import httpx

from comity.api.accounts import BotsResponse
from comity.api.detectors import Sensitivity
from comity.api.models import ServedModels
from comity.api.texts import Analysis
from comity.api.threads import ThreadsResponse
from comity.client import jobs
from comity.client.connection import RETRY_FOR_S, TIMEOUT_S, Attempts, Connection
from comity.errors import BadInput, TooLarge


class AsyncClient:
    """`Client`, with methods to await. It may be shared between the tasks of one event loop."""

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout_s: float = TIMEOUT_S,
        retry_for_s: float = RETRY_FOR_S,
        ca_file: str | Path | None = None,
    ) -> None:
        self._connection = Connection(url, api_key, timeout_s, retry_for_s, ca_file)
        self._http = httpx.AsyncClient(**self._connection.httpx_options)

    async def analyze(
        self,
        texts: Iterable[str],
        detectors: Iterable[str] | None = None,
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
        tone_step: bool = True,
    ) -> Analysis:
        """Tone, incivility and toxicity, or else the named `detectors`."""
        return await self._run(
            jobs.texts_job(
                "analyze", texts, thresholds, sensitivity, language, detectors, tone_step
            )
        )

    async def tone(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> Analysis:
        """Whether each text carries a tone."""
        return await self._run(jobs.texts_job("tone", texts, thresholds, sensitivity, language))

    async def incivility(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> Analysis:
        """The uncivil sentences of each text, with no tone step before."""
        return await self._run(
            jobs.texts_job("incivility", texts, thresholds, sensitivity, language)
        )

    async def toxicity(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> Analysis:
        """Whether each text is toxic, and where."""
        return await self._run(jobs.texts_job("toxicity", texts, thresholds, sensitivity, language))

    async def bots(
        self,
        accounts: Iterable[jobs.AccountLike],
        *,
        explain: bool = False,
        use_login: bool = False,
        min_events: int | None = None,
        min_confidence: float | None = None,
        max_queries: int | None = None,
    ) -> BotsResponse:
        """Bot or human. The service asks GitHub about an account without events or features."""
        options = {
            "explain": explain,
            "use_login": use_login,
            "min_events": min_events,
            "min_confidence": min_confidence,
            "max_queries": max_queries,
        }
        return await self._run(jobs.bots_job(accounts, options))

    async def threads(
        self,
        threads: Iterable[jobs.ThreadLike],
        *,
        bots: Iterable[str] = (),
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> ThreadsResponse:
        """Assess conversations, leaving out the messages of known bots and of `bots`."""
        return await self._run(jobs.threads_job(threads, bots, thresholds, sensitivity, language))

    async def models(self) -> ServedModels:
        """The version, device and thresholds of each model in use."""
        return await self._send("GET", "v1/models")

    async def aclose(self) -> None:
        """Close the connections."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, job: jobs.Job) -> Any:
        answers = jobs.Answers()
        for part in job.parts():
            try:
                answers.add(await self._send("POST", job.path, part.body), part)
            except (BadInput, TooLarge) as error:
                raise job.renumbered(error, part) from None
        return answers.joined()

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
