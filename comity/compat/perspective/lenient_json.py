"""JSON as Google's servers read it: with unquoted keys, single quotes and trailing commas.

Perspective's own curl example has unquoted keys, and many callers have copied it.
"""

import asyncio
import re
from typing import Any

from comity.api.bodies import parse_json
from comity.errors import BadInput

# Room for the longest comment, even in escapes. Rewriting is far slower than parsing.
_MAX_BYTES = 128 * 1024
# Every alternative takes all that it has read, an unclosed string too, so one pass is enough.
_TOKEN = re.compile(
    rb"""
      "(?:[^"\\]++|\\.)*+"?
    | '(?P<single_quoted>(?:[^'\\]++|\\.)*+)(?P<closed>')?
    | (?P<word>[\w$]++)(?P<colon>\s*+:)?
    | (?P<trailing_comma>,)(?=\s*+[]}])
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_QUOTE = re.compile(rb'\\.|"', re.DOTALL)
_BETWEEN_DOUBLE_QUOTES = {b'"': b'\\"', b"\\'": b"'"}


async def parse_leniently(body: bytes) -> Any:
    """The value in a body, or `BadInput`. Strict JSON takes no longer than on other routes."""
    try:
        return parse_json(body)
    except BadInput:
        if len(body) > _MAX_BYTES:
            raise
    return parse_json(await asyncio.to_thread(_TOKEN.sub, _as_strict_json, body))


def _as_strict_json(token: re.Match[bytes]) -> bytes:
    if token["colon"]:
        return b'"%b":' % token["word"]
    if token["closed"]:
        return b'"%b"' % _ESCAPE_OR_QUOTE.sub(
            lambda found: _BETWEEN_DOUBLE_QUOTES.get(found[0], found[0]), token["single_quoted"]
        )
    return b"" if token["trailing_comma"] else token[0]
