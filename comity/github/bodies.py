"""Reading the body of an answer within limits, whatever the server or a proxy before it sends."""

import zlib
from contextlib import aclosing
from typing import Any

import httpx

from comity.api.bodies import parse_json
from comity.errors import BadInput, TooLarge
from comity.github.errors import GitHubError

ACCEPTED_ENCODING = "gzip"
# A page of 100 comments, each of the 65,536 characters that GitHub allows, has about 7 MB.
MAX_BYTES = 16 * 2**20
MAX_VALUES = 1_000_000

_GZIP_FORMAT = 16 + zlib.MAX_WBITS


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
    try:
        return parse_json(body, MAX_VALUES) if body else None
    except TooLarge:
        raise GitHubError(f"GitHub's answer has over {MAX_VALUES:,} values") from None
    except BadInput as error:
        raise GitHubError(f"in GitHub's answer, {error}; check COMITY_GITHUB_API_URL") from None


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
