"""Fetching one issue or pull request from GitHub, or a repository's recent ones."""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from comity.errors import BadInput, ComityError
from comity.github import GitHubClient, GitHubError, NotFound, read_settings
from comity.offline.threads.sources.github import thread_name

_REFERENCE = re.compile(
    r"(?:https?://([^/]+)/|github\.com/)?(\w[\w-]*/(?!\.+(?:$|[/#]))[\w.-]+?)(?:\.git)?"
    r"(?:(?:#|/issues/|/pull/)(\d{1,12})(?:[/#?].*)?|(?:/issues|/pulls)?/?)",
    re.ASCII,
)
OnFailure = Callable[[ComityError], None]
_log = logging.getLogger(__name__)


class Reference(NamedTuple):
    """`owner/repo`, with the number of a thread if one was named."""

    repository: str
    number: int | None = None
    host: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Reference | None":
        """From `owner/repo`, `owner/repo#number` or a page's address; None for anything else."""
        found = _REFERENCE.fullmatch(text.strip())
        if not found:
            return None
        host = found[1] and found[1].rpartition("@")[2].partition(":")[0].lower()
        return cls(found[2], int(found[3]) if found[3] else None, host)

    def __str__(self) -> str:
        return self.repository if self.number is None else f"{self.repository}#{self.number}"


def fetch(
    reference: Reference, limit: int, pulls_only: bool, on_failure: OnFailure | None
) -> list[dict[str, Any]]:
    """The named thread, or the `limit` most recently updated ones, each with all its replies.

    If GitHub stops answering part-way, the complete threads are kept and `on_failure` is told.
    """
    threads = asyncio.run(_fetch(reference, limit, pulls_only))
    failures = [thread for thread in threads if isinstance(thread, BaseException)]
    for failure in failures:
        if not (on_failure and isinstance(failure, GitHubError)) or len(failures) == len(threads):
            raise failure
    if failures and on_failure:
        count = f"{len(failures)} of {len(threads)}"
        on_failure(GitHubError(f"{count} threads of {reference} are left out: {failures[0]}"))
    return [thread for thread in threads if isinstance(thread, dict)]


async def _fetch(reference: Reference, limit: int, pulls_only: bool) -> list[Any]:
    settings = read_settings()
    _check_host(reference, settings.api_url)
    base = f"/repos/{reference.repository}"
    announce = partial(_log.warning, "waiting %.0f s for GitHub's rate limit")
    async with GitHubClient(settings, on_wait=announce) as github:
        try:
            if reference.number is None:
                openings = await _recent(github, base, limit, pulls_only)
            else:
                openings = [await github.get(f"{base}/issues/{reference.number}")]
        except NotFound:
            raise BadInput(
                f"{reference} is not a file, and GitHub has no such repository or thread "
                "(a private one needs COMITY_GITHUB_TOKEN)"
            ) from None
        if not all(isinstance(o, dict) and isinstance(o.get("number"), int) for o in openings):
            raise GitHubError("GitHub's answer holds no threads; check COMITY_GITHUB_API_URL")
        requests = (_with_replies(github, base, opening) for opening in openings)
        return await asyncio.gather(*requests, return_exceptions=True)


def _check_host(reference: Reference, api_url: str) -> None:
    """Requests go to `api_url` alone, where another forge's path would name another project."""
    own = (urlsplit(api_url).hostname or "").removeprefix("api.")
    if reference.host and reference.host.removeprefix("www.") not in ("github.com", own):
        raise BadInput(
            f"{reference.host} is not the GitHub that is asked; for GitHub Enterprise set "
            "COMITY_GITHUB_API_URL, and for another forge export the threads to a file"
        )


async def _recent(github: GitHubClient, base: str, limit: int, pulls_only: bool) -> list[Any]:
    found: dict[Any, Any] = {}
    listing = f"{base}/{'pulls' if pulls_only else 'issues'}"
    latest_first = {"state": "all", "sort": "updated", "direction": "desc"}
    async for page in github.pages(listing, latest_first):
        # A thread that is updated during the paging appears twice.
        found |= {item.get("number"): item for item in page if isinstance(item, dict)}
        if len(found) >= limit:
            break
    return list(found.values())[:limit]


async def _with_replies(github: GitHubClient, base: str, opening: dict[str, Any]) -> dict[str, Any]:
    number = opening["number"]
    # GitHub redirects from a transferred issue, and the number is one of its new repository.
    if home := Reference.parse(thread_name(opening)):
        base = f"/repos/{home.repository}"
    listings = [] if opening.get("comments") == 0 else [f"issues/{number}/comments"]
    # An issue that is a pull request has the first key; an item of the pulls listing, the second.
    if "pull_request" in opening or "head" in opening:
        listings += [f"pulls/{number}/reviews", f"pulls/{number}/comments"]
    replies = []
    for listing in listings:
        async for page in github.pages(f"{base}/{listing}"):
            replies += page
    return {**opening, "comments": replies}
