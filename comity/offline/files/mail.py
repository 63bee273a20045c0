"""Mailboxes in the mbox format, and single messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import chain, groupby, pairwise
from operator import itemgetter

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.markup import html_to_markdown
from comity.offline.files.source import Input, Source, detect_encoding, open_source

# `mailbox` starts a mail at any line that begins with "From ", which many archives leave
# unescaped in a body. Here an address and a date with its time and year must follow, or no words.
_ENVELOPE = re.compile(
    r"From (?:-|\S*@\S*|MAILER-DAEMON|)\s*"
    r'|From (?:"[^"]*")?\S*+(?: at \S++)?(?=.*\d:\d\d)(?=.*\d{4})'
    r"(?:\s++(?:[A-Z]\S{1,4}+|[-+(\d]\S*+))++\s*"
)
_BOUNDARY = re.compile(r'\bboundary=(?:"([^"]+)"|([^\s;]+))', re.I)
_ATTACHMENT = re.compile(
    r"Content-Disposition:\s*attachment|Content-Type:\s*+(?!text/plain|text/html|multipart/)\w",
    re.I,
)
_HEADER = re.compile(r"[!-9;-~]+:")
_ESCAPED_FROM = re.compile(">+From ")
_UTF8_MARK = "\xef\xbb\xbf"
# Every header is read as free text, since the strict parsers drop parts of malformed addresses.
_decode_header = HeaderRegistry(use_default_map=False)


@dataclass(frozen=True)
class Mail:
    """A decoded message. A header that it lacks is ""."""

    message_id: str
    in_reply_to: str
    references: str
    author: str
    date: str
    """ISO 8601."""
    subject: str
    body: str
    """The plain text, or else the HTML as Markdown-like text. Attachments are left out."""


def read_mail(path: Input) -> Iterator[Mail]:
    """The messages of an mbox file, or the one message of an .eml file."""
    with open_source(path) as source:
        # Mails name their own encodings, unless the whole file was saved again in another one.
        recoded = bool(source.stated_encoding) or source.encoding.startswith(("utf-16", "utf-32"))
        for number, raw in enumerate(_split(source, recoded), start=1):
            try:
                yield _decode(message_from_bytes(raw), recoded)
            except RecursionError:
                raise source.error(f"message {number}", "it is nested too deeply") from None


def _split(source: Source, recoded: bool) -> Iterator[bytes]:
    """Each message, without the content of its attachments."""
    for number, lines in groupby(_numbered_lines(source, recoded), key=itemgetter(0)):
        message = bytearray()
        for line in _without_attachments(line for _, line in lines):
            message += line.encode("latin-1")
            if len(message) > limits.MAX_MAIL_BYTES:
                over = limits.over(limits.MAX_MAIL_BYTES, "bytes")
                raise source.error(f"message {number}", f"without its attachments it is {over}")
        yield bytes(message)


def _numbered_lines(source: Source, recoded: bool) -> Iterator[tuple[int, str]]:
    """The lines, one character for each byte, each with the number of its message."""
    if recoded:
        lines = (line.encode().decode("latin-1") for line in source.lines())
    else:
        lines = (line.removeprefix(_UTF8_MARK) for line in source.raw_lines())
    number, in_mbox = 0, False
    for line, following in pairwise(chain(lines, [""])):
        if _ENVELOPE.fullmatch(line) and _HEADER.match(following):
            number, in_mbox = number + 1, True
        elif number or _HEADER.match(line):
            number, line = number or 1, line.rstrip("\r\n") + "\n"
            yield number, line[1:] if in_mbox and _ESCAPED_FROM.match(line) else line
        elif line.strip():
            raise BadInput(
                f"{source.name} is not a mailbox: it starts with neither 'From ' nor a header"
            )


def _without_attachments(lines: Iterable[str]) -> Iterator[str]:
    """`email` would hold an attachment in memory several times over, only for it to be ignored."""
    boundaries: set[str] = set()
    in_headers, is_attachment = True, False
    for line in lines:
        if line.rstrip() in boundaries:
            in_headers, is_attachment = True, False
        elif in_headers:
            if boundary := _BOUNDARY.search(line):
                boundaries.add(f"--{boundary[1] or boundary[2]}")
            # Only a part is an attachment, and only then is there a boundary to end it.
            is_attachment = is_attachment or bool(boundaries and _ATTACHMENT.match(line))
            in_headers = line != "\n"
        elif is_attachment and line.rstrip().removesuffix("--") not in boundaries:
            continue
        yield line


def _decode(message: Message, recoded: bool) -> Mail:
    try:
        date = parsedate_to_datetime(_header(message, "Date")).isoformat()
    except (OverflowError, ValueError):
        date = ""
    return Mail(
        message_id=_header(message, "Message-ID"),
        in_reply_to=_header(message, "In-Reply-To"),
        references=_header(message, "References"),
        author=_header(message, "From"),
        date=date,
        subject=_header(message, "Subject"),
        body=re.sub(r"\r\n?", "\n", _body(message, recoded)).rstrip(),
    )


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    text = _text(" ".join(raw.split()).encode("ascii", "surrogateescape"), None)
    return str(_decode_header(name, text))


def _body(part: Message, recoded: bool) -> str:
    payload = part.get_payload()
    if part.get_content_maintype() == "multipart" and isinstance(payload, list):
        children = [
            child
            for child in payload
            if isinstance(child, Message) and child.get_content_disposition() != "attachment"
        ]
        if part.get_content_subtype() != "alternative":
            return "\n\n".join(filter(None, (_body(child, recoded) for child in children)))
        children.sort(key=lambda child: child.get_content_type() != "text/plain")
        return next(filter(str.strip, (_body(child, recoded) for child in children)), "")
    content = part.get_payload(decode=True)
    kind = part.get_content_type()
    # Archives that strip attachments can leave a "multipart" message with no parts.
    if not isinstance(content, bytes) or not kind.startswith(("text/plain", "text/html", "multi")):
        return ""
    transfer = str(part.get("Content-Transfer-Encoding", "")).strip().lower()
    as_is = recoded and transfer not in ("base64", "quoted-printable")
    text = _text(content, None if as_is else part.get_content_charset())
    return html_to_markdown(text) if kind == "text/html" else text


def _text(content: bytes, charset: str | None) -> str:
    try:
        return content.decode(charset or "utf-8")
    except (LookupError, ValueError):
        return content.decode(detect_encoding(content), "replace")
