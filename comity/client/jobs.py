"""Cutting a job of any size into requests within the service's limits, and joining the answers.

All of a job is checked before any of it is sent, so a bad last item wastes no work.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from comity.api import limits
from comity.api.accounts import Account
from comity.api.models import joined_versions
from comity.api.threads import Thread
from comity.api.validation import describe
from comity.errors import BadInput, ComityError, TooLarge, Unavailable

AccountLike: TypeAlias = str | Account | Mapping[str, Any]
ThreadLike: TypeAlias = Thread | Mapping[str, Any]
_Model = TypeVar("_Model", bound=BaseModel)

# An account that GitHub must be asked about takes up to four calls, within one deadline.
_LOOKUPS_A_REQUEST = 20


class _Item(NamedTuple):
    json: bytes
    weight: int = 1
    """What it counts for against the limit on items."""
    text_bytes: int = 0


class Part(NamedTuple):
    """One request's body, and the items of the job that it holds."""

    body: bytes
    start: int
    size: int


@dataclass(frozen=True)
class Job:
    """The items of one call, under the request's key `field`."""

    path: str
    field: str
    items: Sequence[_Item]
    options: Mapping[str, Any]

    def parts(self) -> Iterator[Part]:
        """The requests, in order. An empty job has one, whose answer names the models."""
        options = {name: value for name, value in self.options.items() if value is not None}
        opening = _to_json("the options", {**options, self.field: []}).removesuffix(b"]}")
        room = limits.MAX_BODY_BYTES - len(opening) - 2
        for index, item in enumerate(self.items):
            if len(item.json) >= room:
                raise TooLarge(
                    f"{self.field}[{index}] has {len(item.json):,} bytes as JSON; "
                    f"the limit on a request is {limits.MAX_BODY_BYTES:,}",
                    code="body_too_large",
                )

        def part(start: int, end: int) -> Part:
            items = b",".join(item.json for item in self.items[start:end])
            return Part(opening + items + b"]}", start, end - start)

        start = weight = text_bytes = body_bytes = 0
        for index, item in enumerate(self.items):
            if (
                weight + item.weight > limits.MAX_ITEMS
                or text_bytes + item.text_bytes > limits.MAX_REQUEST_TEXT_BYTES
                or body_bytes + len(item.json) > room
            ):
                yield part(start, index)
                start, weight, text_bytes, body_bytes = index, 0, 0, 0
            weight += item.weight
            text_bytes += item.text_bytes
            body_bytes += len(item.json) + 1
        yield part(start, len(self.items))

    def renumbered(self, error: ComityError, part: Part) -> ComityError:
        """The service's error about a part, with its indexes counted over the whole job."""
        message = re.sub(
            rf"(?<![\w.]){self.field}\[(\d+)\]",
            lambda found: f"{self.field}[{int(found[1]) + part.start}]",
            error.message,
        )
        return type(error)(message, code=error.code)


class Answers:
    """The answers to a job's parts, joined."""

    def __init__(self) -> None:
        self._results: list[Any] = []
        self._models: dict[str, str] = {}

    def add(self, answer: Mapping[str, Any], part: Part) -> None:
        results = answer.get("results")
        if not isinstance(results, list) or len(results) != part.size:
            raise Unavailable("the answer does not hold one result for each item that was sent")
        self._results += results
        self._models = joined_versions([self._models, answer["models"]])

    def joined(self) -> Any:
        """A model that was replaced during the job has all its versions, separated by commas."""
        return {"results": self._results, "models": self._models}


def texts_job(
    route: str,
    texts: Iterable[str],
    thresholds: Mapping[str, float] | None,
    sensitivity: str | None = None,
    language: str | None = None,
    detectors: Iterable[str] | None = None,
    tone_step: bool | None = None,
) -> Job:
    """A call of `/v1/analyze` or of a single detector's route."""
    items = []
    for index, text in enumerate(_listed("texts", texts)):
        if not isinstance(text, str):
            raise BadInput(f"texts[{index}] is a {type(text).__name__}, not a string")
        size = limits.text_bytes(f"texts[{index}]", text)
        items.append(_Item(to_json(text), text_bytes=size))
    options = {
        "detectors": None if detectors is None else _listed("detectors", detectors),
        "thresholds": dict(thresholds) if thresholds else None,
        "sensitivity": sensitivity,
        "language": language,
        "tone_step": tone_step,
    }
    return Job(f"v1/{route}", "texts", items, options)


def bots_job(accounts: Iterable[AccountLike], options: Mapping[str, Any]) -> Job:
    """A call of `/v1/bots`. A string stands for an account with that login."""
    items = []
    for index, given in enumerate(_listed("accounts", accounts)):
        content = {"login": given} if isinstance(given, str) else given
        account = _validated(Account, content, "accounts", index)
        is_lookup = account.events is None and account.features is None
        weight = limits.MAX_ITEMS // _LOOKUPS_A_REQUEST if is_lookup else 1
        items.append(_Item(_to_json(f"accounts[{index}]", account), weight))
    return Job("v1/bots", "accounts", items, options)


def threads_job(
    threads: Iterable[ThreadLike],
    bots: Iterable[str],
    thresholds: Mapping[str, float] | None,
    sensitivity: str | None = None,
    language: str | None = None,
) -> Job:
    """A call of `/v1/threads`. A thread is judged as a whole, so it is never cut."""
    items = []
    for index, given in enumerate(_listed("threads", threads)):
        thread, name = _validated(Thread, given, "threads", index), f"threads[{index}]"
        sizes = thread.text_sizes(name)
        limits.check_count(f"{name}.messages", sizes)
        size = sum(sizes)
        if size > limits.MAX_REQUEST_TEXT_BYTES:
            raise TooLarge(
                f"{name} has {size:,} bytes of text; the limit is {limits.MAX_REQUEST_TEXT_BYTES:,}"
            )
        items.append(_Item(_to_json(name, thread), max(len(sizes), 1), size))
    options = {
        "bots": _listed("bots", bots) or None,
        "thresholds": dict(thresholds) if thresholds else None,
        "sensitivity": sensitivity,
        "language": language,
    }
    return Job("v1/threads", "threads", items, options)


def _listed(field: str, items: Iterable[Any]) -> list[Any]:
    # Each of these can be iterated, and would be taken apart without complaint.
    if isinstance(items, str | bytes | Mapping | BaseModel):
        raise BadInput(f"{field} must be a list, not one {type(items).__name__}")
    return list(items)


def _validated(kind: type[_Model], content: Any, field: str, index: int) -> _Model:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise BadInput(describe(error, (field, index))) from None


def _to_json(name: str, content: Any) -> bytes:
    try:
        return to_json(content)
    except (PydanticSerializationError, UnicodeError):
        raise BadInput(f"{name} holds a value that JSON cannot carry") from None
