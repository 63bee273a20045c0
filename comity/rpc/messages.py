"""From protobuf messages to the JSON values that the operations validate."""

import math
from typing import Any

from google.protobuf.message import DecodeError, Message
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from comity.api.limits import check_count, check_events, check_messages
from comity.errors import BadInput
from comity.rpc.comity_pb2 import BotsRequest, ThreadsRequest
from comity.rpc.counting import check_items


def parse_request(kind: type[Message], data: bytes) -> dict[str, Any]:
    """The request as the HTTP API would have been sent it."""
    check_items(kind.DESCRIPTOR, data)
    try:
        request = kind.FromString(data)
    except DecodeError:
        name = kind.DESCRIPTOR.full_name
        raise BadInput(f"the request is not a {name}, or a string in it is not UTF-8") from None
    # `validate` counts these too, but only after every item has been converted.
    for field, value in request.ListFields():
        if field.is_repeated:
            check_count(field.name, value)
    if isinstance(request, ThreadsRequest):
        check_messages(thread.messages for thread in request.threads)
    if isinstance(request, BotsRequest):
        check_events(account.events.values for account in request.accounts)
    content = _fields(request)
    # Protobuf cannot tell an empty list from none.
    if not content.get("detectors"):
        content.pop("detectors", None)
    return content


def _fields(message: Message) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            continue
        value = getattr(message, field.name)
        if isinstance(value, ListValue | Struct):
            value = _json(value)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value = dict(value)
        elif field.is_repeated:
            value = [_fields(v) for v in value] if field.message_type else list(value)
        content[field.name] = value
    return content


def _json(container: ListValue | Struct) -> Any:
    if isinstance(container, ListValue):
        return [_value(value) for value in container.values]
    return {name: _value(value) for name, value in container.fields.items()}


def _value(value: Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind is None or kind == "null_value":
        return None
    content = getattr(value, kind)
    if kind == "number_value":
        if not math.isfinite(content):
            raise BadInput("events and features may hold only finite numbers; use null for none")
        # Every number arrives as a double, and GitHub's ids are whole numbers.
        return int(content) if content.is_integer() and abs(content) < 2**53 else content
    return _json(content) if kind in ("list_value", "struct_value") else content
