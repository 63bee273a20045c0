"""The methods of both clients."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from comity.api.accounts import Account
from comity.api.detectors import Sensitivity
from comity.api.threads import Thread
from comity.client.connection import RETRY_FOR_S, TIMEOUT_S, Connection
from comity.client.jobs import Job

_Analysis = TypeVar("_Analysis")
_Bots = TypeVar("_Bots")
_Threads = TypeVar("_Threads")
_Models = TypeVar("_Models")


class BaseClient(ABC, Generic[_Analysis, _Bots, _Threads, _Models]):
    """Its type arguments are what the methods return: the answers, or coroutines that give them."""

    _http_class: Callable[..., Any]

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
        self._http = self._http_class(**self._connection.httpx_options)

    def analyze(
        self,
        texts: Iterable[str],
        detectors: Iterable[str] | None = None,
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
        tone_step: bool = True,
    ) -> _Analysis:
        """Tone, incivility and toxicity, or else the named `detectors`."""
        options = _options(
            thresholds, sensitivity, language, detectors=detectors, tone_step=tone_step
        )
        return self._run(Job("v1/analyze", "texts", texts, options))

    def tone(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> _Analysis:
        """Whether each text carries a tone."""
        options = _options(thresholds, sensitivity, language)
        return self._run(Job("v1/tone", "texts", texts, options))

    def incivility(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> _Analysis:
        """The uncivil sentences of each text, with no tone step before."""
        options = _options(thresholds, sensitivity, language)
        return self._run(Job("v1/incivility", "texts", texts, options))

    def toxicity(
        self,
        texts: Iterable[str],
        *,
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> _Analysis:
        """Whether each text is toxic, and where."""
        options = _options(thresholds, sensitivity, language)
        return self._run(Job("v1/toxicity", "texts", texts, options))

    def bots(
        self,
        accounts: Iterable[str | Account | Mapping[str, Any]],
        *,
        explain: bool = False,
        use_login: bool = False,
        min_events: int | None = None,
        min_confidence: float | None = None,
        max_queries: int | None = None,
    ) -> _Bots:
        """Bot or human. The service asks GitHub about an account without events or features."""
        options = {
            "explain": explain,
            "use_login": use_login,
            "min_events": min_events,
            "min_confidence": min_confidence,
            "max_queries": max_queries,
        }
        return self._run(Job("v1/bots", "accounts", accounts, options))

    def threads(
        self,
        threads: Iterable[Thread | Mapping[str, Any]],
        *,
        bots: Iterable[str] = (),
        thresholds: Mapping[str, float] | None = None,
        sensitivity: Sensitivity | None = None,
        language: str | None = None,
    ) -> _Threads:
        """Assess conversations, leaving out the messages of known bots and of `bots`."""
        options = _options(thresholds, sensitivity, language, bots=bots)
        return self._run(Job("v1/threads", "threads", threads, options))

    def models(self) -> _Models:
        """The version, device and thresholds of each model in use."""
        return self._send("GET", "v1/models")

    @abstractmethod
    def _run(self, job: Job) -> Any:
        """Send a job's requests one after another, and give its answer."""

    @abstractmethod
    def _send(self, method: str, path: str, body: bytes | None = None) -> Any:
        """Send one request, and again while the service is busy or restarting."""


def _options(
    thresholds: Mapping[str, float] | None,
    sensitivity: str | None,
    language: str | None,
    **others: Any,
) -> dict[str, Any]:
    given = dict(thresholds) if thresholds else None
    return {"thresholds": given, "sensitivity": sensitivity, "language": language, **others}
