"""Reading the body of an answer within limits, whatever the server or a proxy before it sends."""

import json
import zlib
from contextlib import aclosing
from typing import Any

import httpx

from comity.github.errors import GitHubError

ACCEPTED_ENCODING = "gzip"
# A page of 100 comments, each of the 65,536 characters that GitHub allows, has about 7 MB.
MAX_BYTES = 16 * 2**20
MAX_VALUES = 1_000_000
MAX_DEPTH = 64

_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_TOO_DEEP = f"GitHub's answer is nested more than {MAX_DEPTH} levels deep"


async def read_whole(streamed: httpx.Response) -> httpx.Response:
    """The response with its body read and unpacked, or a `GitHubError` past `MAX_BYTES`."""
    async with aclosing(streamed):
        body = bytearray()
        # Raw, because httpx would unpack each chunk whole, to a thousand times its size.
        async for chunk in streamed.aiter_raw():
            body += chunk
            _check_size(body)
    headers = streamed.headers.copy()
    encoding = headers.pop("content-encoding", "").lower()
    content = _unpack(body) if body and encoding == ACCEPTED_ENCODING else bytes(body)
    whole = httpx.Response(
        streamed.status_code,
        headers=headers,
        content=content,
        request=streamed.request,
        extensions=streamed.extensions,
    )
    whole.next_request = streamed.next_request
    return whole


def parse(body: bytes) -> Any:
    """The JSON in a body, or None for an empty one."""
    # Counted before parsing, since three bytes can become an object of 64.
    if sum(map(body.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise GitHubError(f"GitHub's answer has over {MAX_VALUES:,} commas and brackets")
    try:
        value = json.loads(body) if body else None
    except RecursionError:
        raise GitHubError(_TOO_DEEP) from None
    except ValueError:
        raise GitHubError("GitHub's answer is not JSON; check COMITY_GITHUB_API_URL") from None
    _check_depth(value)
    return value


def _unpack(packed: bytearray) -> bytes:
    try:
        content = zlib.decompressobj(_GZIP_FORMAT).decompress(packed, MAX_BYTES + 1)
    except zlib.error as error:
        raise httpx.DecodingError(str(error)) from error
    _check_size(content)
    return content


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MAX_BYTES:
        raise GitHubError(f"GitHub's answer is over the limit of {MAX_BYTES // 2**20} MiB")


def _check_depth(value: Any) -> None:
    """What the parser just manages could still overflow the stack of code that prints it."""
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise GitHubError(_TOO_DEEP)
