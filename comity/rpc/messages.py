"""From protobuf messages to the JSON values that the operations validate."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

from google.protobuf.message import DecodeError, Message
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from comity.api.limits import check_count, check_events, check_messages, check_values
from comity.errors import BadInput
from comity.rpc.comity_pb2 import BotsRequest, ThreadsRequest


def parse_request(kind: type[Message], data: bytes) -> dict[str, Any]:
    """The request as the HTTP API would have been sent it."""
    try:
        request = kind.FromString(data)
    except DecodeError:
        name = kind.DESCRIPTOR.full_name
        raise BadInput(f"the request is not a {name}, or a string in it is not UTF-8") from None
    # Counted first: an empty item takes two bytes, so a request can hold millions.
    for field, value in request.ListFields():
        if field.is_repeated:
            check_count(field.name, value)
    if isinstance(request, ThreadsRequest):
        check_messages(thread.messages for thread in request.threads)
    if isinstance(request, BotsRequest):
        check_events(account.events.values for account in request.accounts)
    content = _fields(request, count(1))
    # Protobuf cannot tell an empty list from none.
    if not content.get("detectors"):
        content.pop("detectors", None)
    return content


def _fields(message: Message, counter: Iterator[int]) -> dict[str, Any]:
    """`counter` numbers the request's free-form values, which have a limit."""
    content: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            continue
        value = getattr(message, field.name)
        if isinstance(value, ListValue | Struct):
            value = _json(value, counter)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value = dict(value)
        elif field.is_repeated:
            value = [_fields(v, counter) for v in value] if field.message_type else list(value)
        content[field.name] = value
    return content


def _json(container: ListValue | Struct, counter: Iterator[int]) -> Any:
    if isinstance(container, ListValue):
        return [_value(value, counter) for value in container.values]
    return {name: _value(value, counter) for name, value in container.fields.items()}


def _value(value: Value, counter: Iterator[int]) -> Any:
    check_values(next(counter))
    kind = value.WhichOneof("kind")
    if kind is None or kind == "null_value":
        return None
    content = getattr(value, kind)
    if kind == "number_value":
        if not math.isfinite(content):
            raise BadInput("events and features may hold only finite numbers; use null for none")
        # Every number arrives as a double, and GitHub's ids are whole numbers.
        return int(content) if content.is_integer() and abs(content) < 2**53 else content
    return _json(content, counter) if kind in ("list_value", "struct_value") else content
