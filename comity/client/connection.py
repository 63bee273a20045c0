"""What both clients share: the address and key, when to try again, and what an answer means."""

import os
import random
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import httpx

from comity import errors
from comity.errors import BadInput, ComityError, DeadlineExceeded, Unavailable

DEFAULT_URL = "http://127.0.0.1:3000"
TIMEOUT_S = 330.0
"""A little over the service's own deadline, whose error says more."""
RETRY_FOR_S = 120.0

_CONNECT_TIMEOUT_S = 10.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 5.0
_RETRIED = (429, 502, 503)
# Proxies answer 403 and 502.
_ERRORS = {**errors.BY_STATUS, 403: errors.Unauthenticated, 502: Unavailable}
_BY_CODE = {kind.code: kind for kind in (errors.InferenceFailed, errors.BadArtifact)}


class Connection:
    """A client's settings, checked. `httpx_options` suit both of httpx's clients."""

    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        timeout_s: float,
        retry_for_s: float,
        ca_file: str | Path | None,
    ) -> None:
        base = _base_url(url or os.environ.get("COMITY_URL") or DEFAULT_URL)
        self.address = str(base.copy_with(userinfo=b"")).rstrip("/")
        self.retry_for_s = retry_for_s
        self.has_answered = False
        headers = {"content-type": "application/json"}
        if key := (os.environ.get("COMITY_API_KEY", "") if api_key is None else api_key).strip():
            if not (key.isascii() and key.isprintable()):
                raise BadInput("the API key must be printable ASCII")
            headers["authorization"] = f"Bearer {key}"
        ca_file = ca_file or os.environ.get("COMITY_CA_FILE")
        try:
            verify = ssl.create_default_context(cafile=ca_file) if ca_file else True
        except OSError as error:
            raise BadInput(f"cannot read a certificate from {ca_file}: {error.strerror}") from None
        self.httpx_options: dict[str, Any] = {
            "base_url": base,
            "headers": headers,
            "timeout": httpx.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_TIMEOUT_S)),
            "verify": verify,
        }


class Attempts:
    """The tries of one request. Scoring changes nothing, so any request may be sent again."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._give_up_at = time.monotonic() + connection.retry_for_s
        self._pause_s = _FIRST_PAUSE_S

    def read(self, response: httpx.Response) -> dict[str, Any]:
        """The content of a successful answer."""
        content = _json(response)
        if not isinstance(content.get("models"), dict):
            raise Unavailable(f"{self._connection.address} does not answer as Comity does")
        self._connection.has_answered = True
        return content

    def pause_after_refusal(self, response: httpx.Response) -> float:
        """The seconds to wait before the next try. The refusal is raised if there is none."""
        if response.status_code in _RETRIED and (pause := self._pause(_retry_after_s(response))):
            return pause
        stated = _json(response).get("error")
        kind = _ERRORS.get(response.status_code, ComityError)
        if isinstance(stated, dict) and {"code", "message"} <= stated.keys():
            code = str(stated["code"])
            raise _BY_CODE.get(code, kind)(str(stated["message"]), code=code)
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        advice = "; check the URL" if response.is_redirect or response.status_code == 404 else ""
        raise kind(f"{self._connection.address} answered {status.strip()}{advice}")

    def pause_after_failure(self, error: httpx.RequestError) -> float:
        """The same for a request that got no answer."""
        address = self._connection.address
        if isinstance(error, httpx.TimeoutException) and not isinstance(
            error, httpx.ConnectTimeout
        ):
            raise DeadlineExceeded(f"{address} did not answer in time") from error
        # A service that has answered before is restarting. One that never has is misnamed.
        if self._connection.has_answered and (pause := self._pause(0)):
            return pause
        reason = str(error) or type(error).__name__
        raise Unavailable(f"cannot reach {address}: {reason}") from error

    def _pause(self, at_least_s: float) -> float | None:
        # The jitter keeps callers that were refused together from returning together.
        pause = at_least_s + self._pause_s * random.uniform(0.5, 1)
        self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)
        return pause if time.monotonic() + pause < self._give_up_at else None


def _base_url(url: str) -> httpx.URL:
    url = url.strip()
    with suppress(httpx.InvalidURL, UnicodeError):
        base = httpx.URL(url if "://" in url else f"http://{url}")
        if base.scheme in ("http", "https") and base.host and 0 < (base.port or 1) < 65536:
            path = base.path.rstrip("/").removesuffix("/v1")
            return base.copy_with(path=f"{path}/", query=None, fragment=None)
    raise BadInput(f"the service's URL must look like {DEFAULT_URL}")


def _json(response: httpx.Response) -> dict[str, Any]:
    try:
        content = response.json()
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def _retry_after_s(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(OverflowError, ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0
