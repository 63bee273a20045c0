"""JSON bodies, in and out."""

import codecs
import json
from typing import Any

from pydantic_core import from_json, to_json

from comity.api.limits import MAX_JSON_VALUES, check_values
from comity.api.validation import field_name
from comity.errors import BadInput, ComityError

_MAX_SEARCHED_VALUES = 50_000
_SCANNED_BYTES = 64 * 1024


def parse_json(body: bytes, max_values: int = MAX_JSON_VALUES) -> Any:
    """The value in a body. `BadInput` says what keeps it from being sound JSON in UTF-8.

    Its values are counted first, since parsed they can take thirty times the body's size.
    """
    if len(body) > max_values and most_values(body) > max_values:
        check_values(_values_outside_strings(body), max_values)
    try:
        return from_json(
            body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False, cache_strings="keys"
        )
    except ValueError as error:
        raise BadInput(_diagnose(body, str(error))) from None


def most_values(json_part: bytes) -> int:
    """A quick upper bound on the values in some JSON: each but the first follows one of these."""
    return json_part.count(b",") + json_part.count(b"[") + json_part.count(b"{")


def write_json(content: Any) -> bytes:
    """Compact JSON in UTF-8."""
    return to_json(content, inf_nan_mode="null")


def error_body(error: ComityError) -> bytes:
    """The body of every refusal."""
    return write_json({"error": {"code": error.code, "message": error.message}})


def _values_outside_strings(body: bytes) -> int:
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = quotes = 0
    for start in range(0, len(unescaped), _SCANNED_BYTES):
        between_quotes = unescaped[start : start + _SCANNED_BYTES].split(b'"')
        count += most_values(b"".join(between_quotes[quotes % 2 :: 2]))
        quotes += len(between_quotes) - 1
    return count


def _diagnose(body: bytes, reason: str) -> str:
    if not body.strip():
        return "the body is empty; send a JSON object"
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return f"the body is not JSON in UTF-8: byte {error.start} is not valid"
    if "recursion limit" in reason:
        return "the body's JSON is nested too deeply"
    if ("surrogate" in reason or "hex escape" in reason) and (field := _with_surrogate(text)):
        return f"{field} has a lone surrogate: half of a character, as left by cutting UTF-16"
    return f"the body is not valid JSON: {reason}"


def _with_surrogate(text: str) -> str | None:
    try:
        # Python's own parser lets lone surrogates through, so it can show where they are.
        found: list[tuple[tuple[str | int, ...], Any]] = [((), json.loads(text))]
    except (ValueError, RecursionError):
        return None
    for path, value in found:
        if isinstance(value, str):
            if value.encode(errors="replace").decode() != value:
                return field_name(path[:8])
        elif isinstance(value, dict | list) and len(found) + len(value) <= _MAX_SEARCHED_VALUES:
            inside = value.items() if isinstance(value, dict) else enumerate(value)
            found += [((*path, key), inner) for key, inner in inside]
    return "a string"
