"""Reading GitHub's instructions from a response: how long to wait, and what went wrong."""

import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from comity.github.bodies import parse
from comity.github.errors import GitHubError, NotFound

_SECONDARY_LIMIT_SECONDS = 60
# GraphQL answers 200 whatever happens. These are the statuses that REST would have given.
_STATUSES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "UNPROCESSABLE": 422}


def is_rate_limited(response: httpx.Response) -> bool:
    """A 403 also means "not allowed", which no wait will cure."""
    if response.status_code == 200 and response.request.url.path.endswith("/graphql"):
        kind, message = _graphql_error(parse(response.content))
        return kind.startswith("RATE_LIMIT") or "submitted too quickly" in message
    if response.status_code != 403:
        return response.status_code == 429
    message = _message(response).lower()
    return (
        "retry-after" in response.headers
        or response.headers.get("x-ratelimit-remaining") == "0"
        or "rate limit" in message
        or "abuse" in message
    )


def pause_seconds(response: httpx.Response, attempt: int) -> float:
    """How long to send nothing after this response, the `attempt`-th (from 0) to one request."""
    limited = is_rate_limited(response)
    retry_after = header_number(response, "retry-after")
    if limited and retry_after is not None:
        return retry_after
    reset = header_number(response, "x-ratelimit-reset")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset is not None:
        return max(reset - _github_time(response), 1 if limited else 0)
    return _SECONDARY_LIMIT_SECONDS * 2**attempt if limited else 0


def header_number(response: httpx.Response, name: str) -> int | None:
    """A header that holds a whole number, or None."""
    value = response.headers.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 16 else None


def failure(response: httpx.Response) -> GitHubError:
    """The error for an unsuccessful response."""
    status, path = response.status_code, response.request.url.path
    if status == 404:
        return NotFound(f"GitHub has no {path}, or the token may not see it", status)
    if status == 401:
        return GitHubError(
            "GitHub refused the credentials; check COMITY_GITHUB_TOKEN, or the App's id and key",
            status,
            code="github_unauthenticated",
        )
    reason = _message(response) or response.reason_phrase
    return GitHubError(f"GitHub answered {status} for {path}: {reason}", status)


def graphql_data(answer: Any) -> dict[str, Any]:
    """The `data` of a GraphQL answer. Its first error, if it has any, is raised."""
    kind, message = _graphql_error(answer)
    status = _STATUSES.get(kind)
    if status == 404:
        raise NotFound("It was deleted on GitHub, or Comity may no longer see it", status)
    if status == 403:
        advice = "check that it has write access to issues, pull requests and discussions"
        raise GitHubError(f"GitHub does not allow Comity to do that ({message}); {advice}", status)
    if message:
        raise GitHubError(f"GitHub refused: {message}", status)
    if not (isinstance(answer, dict) and isinstance(answer.get("data"), dict)):
        raise GitHubError("GitHub's answer has no data; check COMITY_GITHUB_API_URL")
    return answer["data"]


def _graphql_error(answer: Any) -> tuple[str, str]:
    match answer:
        case {"errors": [{"message": str(message)} as error, *_]}:
            return str(error.get("type")), _printable(message)
    return "", ""


def _github_time(response: httpx.Response) -> float:
    """The reset time is by GitHub's clock, which ours may not match."""
    try:
        return parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return time.time()


def _message(response: httpx.Response) -> str:
    try:
        return _printable(str(parse(response.content)["message"]))
    except (GitHubError, LookupError, TypeError):
        return ""


def _printable(message: str) -> str:
    return "".join(filter(str.isprintable, message[:200]))
