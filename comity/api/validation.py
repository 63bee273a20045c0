"""Turning what a caller sent into a request, or into a message that names the field at fault."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from comity.api.limits import MAX_ITEMS, check_count, check_events, check_messages
from comity.errors import BadInput

Request = TypeVar("Request", bound=BaseModel)

_CHECKED_LEVELS = 3
_REASONS = {
    "extra_forbidden": "there is no such field",
    "model_type": "input should be an object",
    "dict_type": "input should be an object",
}


def validate(kind: type[Request], content: Any) -> Request:
    """Check parsed JSON against a request's type. The message never quotes a value."""
    if not isinstance(content, dict):
        raise BadInput("the body must be a JSON object")
    if isinstance(threads := content.get("threads"), list):
        check_count("threads", threads)
        found = (thread.get("messages") for thread in threads if isinstance(thread, dict))
        check_messages(messages for messages in found if isinstance(messages, list))
    if isinstance(accounts := content.get("accounts"), list):
        found = (account.get("events") for account in accounts if isinstance(account, dict))
        check_events(events for events in found if isinstance(events, list))
    _check_breadth(content, ())
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def describe(error: ValidationError, within: Sequence[str | int] = ()) -> str:
    """The first few faults, each after the name of its field. No value is quoted."""
    problems = error.errors(include_url=False, include_context=False, include_input=False)
    return "; ".join(f"{field_name((*within, *p['loc']))}: {reason(p)}" for p in problems[:3])


def reason(problem: ErrorDetails) -> str:
    """One of pydantic's faults, in words for someone who has never heard of pydantic."""
    said = _REASONS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return said if said[:2].isupper() else said[:1].lower() + said[1:]


def field_name(path: Sequence[str | int]) -> str:
    """Such as `accounts[2].login`. The caller chose the keys, so they are cut short."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{ascii(step[:40])[1:-1]}" for step in path
    )
    return "".join(steps).removeprefix(".") or "the body"


def _check_breadth(value: dict[str, Any] | list[Any], path: tuple[str | int, ...]) -> None:
    """Count before validating, which would otherwise describe each of a million faults."""
    if len(value) > MAX_ITEMS:
        check_count(field_name(path), value)
    if len(path) < _CHECKED_LEVELS:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            # Events have a limit of their own.
            if isinstance(inner, dict | list) and key != "events":
                _check_breadth(inner, (*path, key))
