"""Mailboxes in the mbox format, and single messages."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from html.parser import HTMLParser
from itertools import chain, pairwise

from comity.errors import BadInput
from comity.offline.files.decoding import WESTERN
from comity.offline.files.source import Input, Source, open_source

# Many archives leave a body line that starts with "From " unescaped, so the test is strict.
_ENVELOPE = re.compile(r"From (?:\S*|\S.*\d:\d\d.*)\s*")
_HEADER = re.compile(r"[!-9;-~]+:")
_ESCAPED_FROM = re.compile(r"^>(>*From )")
_UTF8_MARK = codecs.BOM_UTF8.decode("latin-1")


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
        for number, raw in enumerate(_split(source), start=1):
            try:
                yield _decode(message_from_bytes(raw), source.stated_encoding)
            except RecursionError:
                raise source.error(f"message {number}", "it is nested too deeply") from None


def _split(source: Source) -> Iterator[bytes]:
    if source.stated_encoding:
        lines = (line.encode().decode("latin-1") for line in source.lines())
    else:
        # Latin-1 keeps every byte, and each message names its own encoding.
        lines = (
            line.removeprefix(_UTF8_MARK) for line in io.TextIOWrapper(source.binary(), "latin-1")
        )
    message: list[str] = []
    in_mbox = False
    for line, following in pairwise(chain(lines, [""])):
        if _ENVELOPE.fullmatch(line) and _HEADER.match(following):
            if message:
                yield "".join(message).encode("latin-1")
            message, in_mbox = [], True
        elif message or _HEADER.match(line):
            line = line.rstrip("\r\n") + "\n"
            message.append(_ESCAPED_FROM.sub(r"\1", line) if in_mbox else line)
        elif line.strip():
            raise BadInput(
                f"{source.name} is not a mailbox: it starts with neither 'From ' nor a header"
            )
    if message:
        yield "".join(message).encode("latin-1")


def _decode(message: Message, recoded: str | None) -> Mail:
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
        body=re.sub(r"\r\n?", "\n", _body(message, bool(recoded))).rstrip(),
    )


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    # One character for each byte, which is what `decode_header` gives back.
    raw = " ".join(raw.split()).encode("ascii", "surrogateescape").decode("latin-1")
    try:
        parts = decode_header(raw)
    except MessageError:
        parts = [(raw, None)]
    return "".join(
        _text(part.encode("latin-1") if isinstance(part, str) else part, charset)
        for part, charset in parts
    )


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
    return _HtmlText.of(text) if kind == "text/html" else text


def _text(content: bytes, charset: str | None) -> str:
    try:
        return content.decode(charset or "utf-8")
    except (LookupError, ValueError):
        return content.decode("utf-8", WESTERN)


class _HtmlText(HTMLParser):
    """Keeps quotations and code marked as such, since they are not the author's prose."""

    _BLOCKS = frozenset(("br", "p", "div", "li", "tr", "h1", "h2", "h3", "blockquote", "pre"))

    def __init__(self) -> None:
        super().__init__()
        self._lines = [""]
        self._open = dict.fromkeys(("blockquote", "pre", "script", "style", "title"), 0)

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        # The parser gives up on Word's `<![if ...]>`, which browsers take for a comment.
        parser.feed(html.replace("<![", "<!_["))
        parser.close()
        return "\n".join(line.rstrip() for line in parser._lines).strip("\n")

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._boundary(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._boundary(tag, -1)

    def handle_data(self, data: str) -> None:
        if self._open["script"] or self._open["style"] or self._open["title"]:
            return
        prefix = "> " * bool(self._open["blockquote"])
        if self._open["pre"]:
            self._lines += [f"{prefix}    {line}" for line in data.splitlines()]
        elif self._lines[-1]:
            self._lines[-1] += re.sub(r"\s+", " ", data)
        elif data.strip():
            self._lines[-1] = prefix + re.sub(r"\s+", " ", data).lstrip()

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(self._open[tag] + step, 0)
        if tag in self._BLOCKS and self._lines[-1]:
            self._lines += [""] if tag == "br" else ["", ""]
