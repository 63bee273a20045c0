"""Counting a protobuf message's items before it is decoded.

An empty item takes two bytes on the wire and dozens once decoded, and the decoder has no limit.
"""

from google.protobuf.descriptor import Descriptor

from comity.api.limits import MAX_JSON_VALUES, check_values
from comity.errors import BadInput

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
# The decoder's own limit.
_MAX_DEPTH = 100


def check_items(kind: Descriptor, data: bytes, limit: int = MAX_JSON_VALUES) -> None:
    """Refuse more than `limit` items in all of a message's lists and maps, at any depth."""
    if len(data) <= 2 * limit:
        return
    count, position, enclosing = 0, 0, [(kind, len(data))]
    try:
        while position < len(data):
            while position >= enclosing[-1][1]:
                enclosing.pop()
            tag, position = _varint(data, position)
            field = enclosing[-1][0].fields_by_number.get(tag >> 3)
            if field and field.is_repeated:
                check_values(count := count + 1, limit)
            if tag & 7 == _VARINT:
                position = _varint(data, position)[1]
            elif tag & 7 != _LENGTH_DELIMITED:
                position += _FIXED_BYTES[tag & 7]
            else:
                size, position = _varint(data, position)
                if field and field.message_type and len(enclosing) <= _MAX_DEPTH:
                    enclosing.append((field.message_type, position + size))
                else:
                    position += size
    except LookupError:
        raise BadInput(f"the request is not a {kind.full_name}") from None


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number at that position, and the position after it."""
    value = 0
    for index in range(10):
        byte = data[position + index]
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, position + index + 1
    raise LookupError
