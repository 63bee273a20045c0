"""Google's batch format: HTTP requests and responses as the parts of a multipart/mixed body."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote

from comity.errors import BadInput, TooLarge

_MAX_HEAD_BYTES = 16_384
_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
_REQUEST_LINE = re.compile(r"POST (?:https?://[^/\s]+)?(/[^?\s]*)(?:\?(\S*))?(?: HTTP/\S+)?")
_BOUNDARY = re.compile(r';\s*+boundary\s*+=\s*+(?:"([^"]+)"|([^\s;"]+))', re.IGNORECASE)
_CONTENT_ID = re.compile(rb"^content-id:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE | re.MULTILINE)
_UNPRINTABLE = re.compile(r"[^ -~]")


@dataclass(frozen=True)
class Call:
    """One request of a batch. Header names are in lower case."""

    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Part:
    """A part whose content is not read yet, so that a bad one fails alone."""

    content_id: str | None
    content: bytes

    def call(self) -> Call:
        """The HTTP request inside."""
        first_line, _, rest = self.content.lstrip().partition(b"\n")
        found = _REQUEST_LINE.fullmatch(first_line[:_MAX_HEAD_BYTES].decode("latin-1").strip())
        if found is None:
            raise BadInput("A part must begin with a line such as POST /v1alpha1/comments:analyze")
        headers, body = _split_headers(rest)
        return Call(unquote(found[1]), dict(parse_qsl(found[2] or "")), headers, body)


def read_batch(content_type: str, body: bytes, max_parts: int) -> list[Part]:
    """The parts in order. Lines may end in CRLF or, as Google's Python client has it, in LF."""
    found = _BOUNDARY.search(content_type)
    if content_type.partition(";")[0].strip().lower() != "multipart/mixed" or not found:
        raise BadInput("A batch must have the Content-Type multipart/mixed, with a boundary")
    # Split by hand: the email package would parse every part, to any depth, before we could count.
    delimiter = rb"\n--" + re.escape((found[1] or found[2]).encode("latin-1", "replace"))
    enclosed, *epilogue = re.split(delimiter + b"--", b"\n" + body, maxsplit=1)
    _, *contents = re.split(delimiter + rb"[ \t]*\r?\n", enclosed, maxsplit=max_parts + 1)
    if not contents or not epilogue:
        raise BadInput("A batch must have at least one part, and end with its closing boundary")
    if len(contents) > max_parts:
        raise TooLarge(f"A batch may have at most {max_parts} parts", code="too_many_items")
    return [_read_part(content.removesuffix(b"\r")) for content in contents]


def write_batch(parts: Sequence[Part], answers: Sequence[tuple[int, Any]]) -> tuple[str, str]:
    """The Content-Type and the body of a response with a status and JSON for each part."""
    boundary = f"batch_{secrets.token_hex(16)}"
    lines = []
    for part, (status, answer) in zip(parts, answers, strict=True):
        lines += [f"--{boundary}", "Content-Type: application/http"]
        if part.content_id is not None:
            content_id = _UNPRINTABLE.sub("", part.content_id).strip("<>")
            lines.append(f"Content-ID: <response-{content_id}>")
        content = json.dumps(answer)
        lines += [
            "",
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
            "Content-Type: application/json; charset=UTF-8",
            f"Content-Length: {len(content)}",
            "",
            content,
        ]
    return f"multipart/mixed; boundary={boundary}", "\r\n".join([*lines, f"--{boundary}--", ""])


def _read_part(content: bytes) -> Part:
    """The head may have any length: callers often make the comment itself the Content-ID."""
    blank = _BLANK_LINE.search(content)
    if blank is None:
        return Part(None, content)
    found = _CONTENT_ID.search(content, 0, blank.start())
    content_id = found[1].translate(None, b"\r\n").decode("latin-1").strip() if found else None
    return Part(content_id, content[blank.end() :])


def _split_headers(content: bytes) -> tuple[dict[str, str], bytes]:
    blank = _BLANK_LINE.search(content, 0, _MAX_HEAD_BYTES)
    if blank is None:
        return {}, content
    unfolded = re.sub(r"\r?\n(?=[ \t])", "", content[: blank.start()].decode("latin-1"))
    fields = (line.partition(":") for line in unfolded.split("\n"))
    return {name.lower(): value.strip() for name, _, value in fields}, content[blank.end() :]
