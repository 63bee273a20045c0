"""Requests to GitHub, with paging, ETags, time-outs, retries and rate limits."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import httpx
from cachetools import LRUCache

from comity.github.bodies import ACCEPTED_ENCODING, parse, read_whole
from comity.github.errors import GitHubError, RateLimited
from comity.github.responses import (
    failure,
    graphql_data,
    header_number,
    is_rate_limited,
    pause_seconds,
)
from comity.github.settings import GitHubSettings

Parameters = Mapping[str, str | int]
Credentials = Callable[[bool], Awaitable[str]]
"""Gives a token that is valid now. It is told whether GitHub has just refused the last one."""

_ATTEMPTS = 3
_RETRY_SECONDS = 0.25
_MAX_REDIRECTS = 3
_log = logging.getLogger(__name__)
_CACHE_BYTES = 16 * 2**20
# Loading the certificates is slow, and an App has a client for each installation.
_tls = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class _Page:
    """A successful answer. Before `fresh_until` (monotonic) GitHub asks not to be polled again."""

    body: bytes
    next_url: str | None
    etag: str | None
    fresh_until: float

    @property
    def size(self) -> int:
        """With an allowance for the entry itself, so that tiny answers are bounded too."""
        return len(self.body) + 1024


class GitHubClient:
    """Paths start with a slash and are already quoted. Every failure is a `GitHubError`.

    Nothing is sent outside `settings.api_url`, wherever a link or a redirect points.
    `on_wait` is told the seconds before each wait for a rate limit. `credentials` take the place
    of the settings' token.
    """

    def __init__(
        self,
        settings: GitHubSettings,
        *,
        on_wait: Callable[[float], None] | None = None,
        credentials: Credentials | None = None,
    ) -> None:
        self.settings = settings
        headers = {
            "Accept": "application/vnd.github+json",
            "Accept-Encoding": ACCEPTED_ENCODING,
            "User-Agent": "comity",
        }
        if settings.token:
            headers["Authorization"] = f"Bearer {settings.token.get_secret_value()}"
        # httpx would time each read, and so let a trickling answer go on for ever.
        self._http = httpx.AsyncClient(headers=headers, timeout=None, verify=_tls())
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._cache = LRUCache[str, _Page](_CACHE_BYTES, lambda page: page.size)
        self._on_wait = on_wait
        self._credentials = credentials
        self._paused_until = 0.0
        self._writing = asyncio.Lock()
        self._next_write = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, path: str) -> Any:
        """The JSON at `path`."""
        return parse((await self._fetch(self._url(path))).body)

    async def pages(
        self, path: str, parameters: Parameters | None = None, *, max_pages: int | None = None
    ) -> AsyncIterator[list[Any]]:
        """A listing, 100 items a page. Only the `Link` header ends it: any page may be short."""
        url: str | None = self._url(path, {"per_page": 100, **(parameters or {})})
        visited: set[str] = set()
        while url and url not in visited and len(visited) != max_pages:
            try:
                answer = await self._fetch(url)
            except GitHubError as error:
                # Some listings link to a page past their cap, and then refuse it.
                if visited and error.github_status == 422:
                    return
                raise
            page = parse(answer.body)
            if not isinstance(page, list):
                raise GitHubError(f"GitHub's answer for {path} is not a list")
            yield page
            visited.add(url)
            url = answer.next_url

    async def post(self, path: str, body: Any = None, *, method: str = "POST") -> Any:
        """Send JSON. It is repeated only when GitHub has surely not acted on it."""
        return parse((await self._write(method, self._url(path), body)).content)

    async def graphql(self, document: str, **variables: Any) -> dict[str, Any]:
        """The `data` for a query, or for a mutation, which is sent with the care of `post`."""
        # Enterprise Server has REST under /api/v3, and GraphQL at /api/graphql.
        url = self.settings.api_url.removesuffix("/v3") + "/graphql"
        send = self._write if document.startswith("mutation") else self._request
        response = await send("POST", url, {"query": document, "variables": variables})
        return graphql_data(parse(response.content))

    def _url(self, path: str, parameters: Parameters | None = None) -> str:
        return str(httpx.URL(self.settings.api_url + path, params=parameters))

    def _is_ours(self, url: object) -> bool:
        return str(url).startswith(self.settings.api_url + "/")

    async def _fetch(self, url: str) -> _Page:
        known = self._cache.get(url)
        if known and time.monotonic() < known.fresh_until:
            return known
        response = await self._request("GET", url, etag=known.etag if known else None)
        fresh_until = time.monotonic() + (header_number(response, "x-poll-interval") or 0)
        if known and response.status_code == 304:
            # A full page stays the same when the listing grows a page after it.
            next_url = self._next_url(response) or known.next_url
            answer = replace(known, next_url=next_url, fresh_until=fresh_until)
        else:
            etag = response.headers.get("etag")
            answer = _Page(response.content, self._next_url(response), etag, fresh_until)
        if answer.etag and answer.size <= _CACHE_BYTES:
            self._cache[url] = answer
        return answer

    def _next_url(self, response: httpx.Response) -> str | None:
        link = response.links.get("next", {}).get("url")
        if link is None or self._is_ours(link):
            return link
        # Behind a proxy, links carry GitHub's own address; their query still names the page.
        return f"{str(response.url).partition('?')[0]}?{link.partition('?')[2]}"

    async def _write(self, method: str, url: str, body: Any) -> httpx.Response:
        """GitHub asks for one write at a time, and a pause after each."""
        async with self._writing:
            await asyncio.sleep(self._next_write - time.monotonic())
            try:
                return await self._request(method, url, body, repeatable=False)
            finally:
                self._next_write = time.monotonic() + self.settings.write_pause_s

    async def _request(
        self,
        method: str,
        url: str,
        body: Any = None,
        *,
        etag: str | None = None,
        repeatable: bool = True,
    ) -> httpx.Response:
        headers = {"If-None-Match": etag} if etag else {}
        request = self._http.build_request(method, url, json=body, headers=headers)
        refusals = 0
        for attempt in range(_ATTEMPTS):
            if self._credentials:
                token = await self._credentials(refusals == 1)
                request.headers["Authorization"] = f"Bearer {token}"
            try:
                response = await self._send(request, attempt)
            except TimeoutError:
                seconds = self.settings.timeout_s
                raise GitHubError(f"GitHub did not answer within {seconds:g} s") from None
            except httpx.HTTPError as cause:
                error = GitHubError(f"cannot reach GitHub: {str(cause) or type(cause).__name__}")
            else:
                if is_rate_limited(response):
                    error = self._rate_limited()
                    continue
                if response.is_success or (etag and response.status_code == 304):
                    return response
                error = failure(response)
                refusals += response.status_code == 401
                if self._credentials and response.status_code == 401 and refusals == 1:
                    continue
                if not response.is_server_error:
                    break
            if not repeatable or attempt == _ATTEMPTS - 1:
                break
            await asyncio.sleep(_RETRY_SECONDS * 2**attempt)
        raise error

    async def _send(self, request: httpx.Request, attempt: int) -> httpx.Response:
        async with self._slots:
            await self._wait_for_quota()
            async with asyncio.timeout(self.settings.timeout_s):
                response = await read_whole(await self._http.send(request, stream=True))
                for _ in range(_MAX_REDIRECTS):
                    moved = response.next_request
                    # A POST that a redirect turns into a GET would seem to have succeeded.
                    if not (moved and moved.method == request.method and self._is_ours(moved.url)):
                        break
                    response = await read_whole(await self._http.send(moved, stream=True))
            resume = time.monotonic() + pause_seconds(response, attempt)
            self._paused_until = max(self._paused_until, resume)
        _log.debug("%s %s: %d", request.method, request.url.path, response.status_code)
        return response

    async def _wait_for_quota(self) -> None:
        """One pause holds back every request: GitHub bans clients that go on while limited."""
        while (seconds := self._paused_until - time.monotonic()) > 0:
            if seconds > self.settings.max_wait_s:
                raise self._rate_limited()
            if self._on_wait:
                self._on_wait(seconds)
            await asyncio.sleep(seconds)

    def _rate_limited(self) -> RateLimited:
        seconds = max(self._paused_until - time.monotonic(), 0)
        return RateLimited(seconds, has_token=bool(self.settings.token or self._credentials))
