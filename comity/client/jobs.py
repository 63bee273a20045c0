"""Cutting a job of any size into requests within the service's limits, and joining the answers.

All of a job is checked before any of it is sent, so a bad last item wastes no work.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from comity.api import limits
from comity.api.accounts import Account
from comity.api.models import joined_versions
from comity.api.threads import Thread
from comity.api.validation import describe
from comity.errors import BadInput, TooLarge, Unavailable

_Model = TypeVar("_Model", bound=BaseModel)

# An account that GitHub must be asked about takes up to four calls, within one deadline.
_LOOKUPS_A_REQUEST = 20
_OPTIONS_THAT_ARE_LISTS = ("detectors", "bots")


class _Item(NamedTuple):
    json: bytes
    weight: int = 1
    """What it counts for against the limit on items."""
    text_bytes: int = 0


class Job:
    """The items of one call, under the request's key `field`. Options that are None are not sent.

    Send each of `requests`, and `add` its answer before taking the next.
    """

    def __init__(
        self, path: str, field: str, items: Iterable[Any], options: Mapping[str, Any]
    ) -> None:
        self.path, self._field, self._given, self._options = path, field, items, options
        self._sent = 0
        self.answer: dict[str, Any] = {"results": [], "models": {}}

    def requests(self) -> Iterator[bytes]:
        """Their bodies, in order. An empty job has one, whose answer names the models."""
        options = {
            name: _listed(name, value) if name in _OPTIONS_THAT_ARE_LISTS else value
            for name, value in self._options.items()
            if value is not None
        }
        opening = _to_json("the options", {**options, self._field: []}).removesuffix(b"]}")
        for part in _parts(self._field, self._given, limits.MAX_BODY_BYTES - len(opening) - 2):
            self._sent += len(part)
            yield opening + b",".join(part) + b"]}"

    def add(self, answer: Mapping[str, Any]) -> None:
        """A model that was replaced during the job gets all its versions, separated by commas."""
        results, so_far = answer.get("results"), self.answer["results"]
        if not isinstance(results, list) or len(so_far) + len(results) != self._sent:
            raise Unavailable("the answer does not hold one result for each item that was sent")
        so_far.extend(results)
        self.answer["models"] = joined_versions([self.answer["models"], answer["models"]])

    @contextmanager
    def numbering_errors(self) -> Iterator[None]:
        """Count the indexes in the service's error about a request over the whole job."""
        try:
            yield
        except (BadInput, TooLarge) as error:
            message = re.sub(
                rf"(?<![\w.]){self._field}\[(\d+)\]",
                lambda found: f"{self._field}[{int(found[1]) + len(self.answer['results'])}]",
                error.message,
            )
            raise type(error)(message, code=error.code) from None


def _parts(field: str, given: Iterable[Any], room: int) -> list[list[bytes]]:
    """The items as JSON, in runs that each fit a request with `room` bytes for them."""
    encode = {"texts": _text, "accounts": _account, "threads": _thread}[field]
    parts: list[list[bytes]] = [[]]
    weight = text_bytes = body_bytes = 0
    for index, content in enumerate(_listed(field, given)):
        item = encode(index, content)
        if len(item.json) >= room:
            raise TooLarge(
                f"{field}[{index}] has {len(item.json):,} bytes as JSON; "
                f"the limit on a request is {limits.MAX_BODY_BYTES:,}",
                code="body_too_large",
            )
        if (
            weight + item.weight > limits.MAX_ITEMS
            or text_bytes + item.text_bytes > limits.MAX_REQUEST_TEXT_BYTES
            or body_bytes + len(item.json) > room
        ):
            parts.append([])
            weight = text_bytes = body_bytes = 0
        parts[-1].append(item.json)
        weight += item.weight
        text_bytes += item.text_bytes
        body_bytes += len(item.json) + 1
    return parts


def _text(index: int, text: Any) -> _Item:
    if not isinstance(text, str):
        raise BadInput(f"texts[{index}] is a {type(text).__name__}, not a string")
    size = limits.text_bytes(f"texts[{index}]", text)
    return _Item(to_json(text), text_bytes=size)


def _account(index: int, given: Any) -> _Item:
    """A string stands for an account with that login."""
    content = {"login": given} if isinstance(given, str) else given
    account = _validated(Account, content, "accounts", index)
    is_lookup = account.events is None and account.features is None
    weight = limits.MAX_ITEMS // _LOOKUPS_A_REQUEST if is_lookup else 1
    return _Item(_to_json(f"accounts[{index}]", account), weight)


def _thread(index: int, given: Any) -> _Item:
    """A thread is judged as a whole, so it is never cut."""
    thread, name = _validated(Thread, given, "threads", index), f"threads[{index}]"
    sizes = thread.text_sizes(name)
    limits.check_count(f"{name}.messages", sizes)
    if (size := sum(sizes)) > limits.MAX_REQUEST_TEXT_BYTES:
        raise TooLarge(
            f"{name} has {size:,} bytes of text; the limit is {limits.MAX_REQUEST_TEXT_BYTES:,}"
        )
    return _Item(_to_json(name, thread), max(len(sizes), 1), size)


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
