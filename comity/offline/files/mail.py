"""Mailboxes in the mbox format, and single messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import chain, groupby, pairwise
from operator import itemgetter

import webencodings

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.markup import html_to_markdown
from comity.offline.files.source import Input, Source, detect_encoding, open_source

REPLY_PREFIX = re.compile(r"\A(?:(?:\[[^\]]{0,40}\] ?){0,3}(?:re|aw|sv|antw) ?: ?)+", re.I)
_LIST_TAGS = re.compile(r"\A(?:\[(?!patch|rfc)[^\]]{0,40}\] ?)+")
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
_ENCODED_WORDS = re.compile(r"(?:=\?[\w.:*-]{1,40}\?[bq]\?[ ->@-~]*+\?=(?: (?==\?))?){1,50}", re.I)


@dataclass(frozen=True)
class Mail:
    """A decoded message. A header that it lacks is "", and `date` is in ISO 8601.

    `body` is the plain text, or else the HTML as Markdown. Attachments are left out.
    """

    message_id: str
    in_reply_to: str
    references: str
    author: str
    date: str
    subject: str
    body: str
    reply_to: str = ""


def read_mail(path: Input) -> Iterator[Mail]:
    """The messages of an mbox file, or the one message of an .eml file."""
    with open_source(path) as source:
        # Mails name their own encodings, unless the whole file was saved again in another one.
        recoded = bool(source.stated_encoding) or source.encoding.startswith(("utf-16", "utf-32"))
        for number, lines in groupby(_numbered_lines(source, recoded), key=itemgetter(0)):
            raw = bytearray()
            for line in _without_attachments(line for _, line in lines):
                raw += line.encode("utf-8" if recoded else "latin-1")
                if len(raw) > limits.MAX_MAIL_BYTES:
                    over = limits.over(limits.MAX_MAIL_BYTES, "bytes")
                    raise source.error(f"message {number}", f"without attachments it is {over}")
            yield _decode(message_from_bytes(raw), recoded)


def topic_of(subject: str) -> str:
    """The form under which a subject and those of the replies to it are the same."""
    return _LIST_TAGS.sub("", REPLY_PREFIX.sub("", " ".join(subject.casefold().split())))


def _numbered_lines(source: Source, recoded: bool) -> Iterator[tuple[int, str]]:
    """The lines, each with the number of its message."""
    number, in_mbox = 0, False
    for line, following in pairwise(chain(source.lines(raw=not recoded), [""])):
        if _ENVELOPE.fullmatch(line) and _HEADER.match(following):
            number, in_mbox = number + 1, True
        elif number or _HEADER.match(line):
            number, line = number or 1, line.rstrip("\r\n") + "\n"
            yield number, line[1:] if in_mbox and re.match(">+From ", line) else line
        elif line.strip():
            problem = "is not a mailbox: it starts with neither 'From ' nor a header"
            raise BadInput(f"{source.name} {problem}")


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
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}

    def header(name: str) -> str:
        raw = " ".join(headers.get(name, "").split()).encode("ascii", "surrogateescape")
        # Some programs write a header in the body's charset, without saying so.
        text = _text(raw, None if recoded else message.get_content_charset())
        return _ENCODED_WORDS.sub(_decode_words, text)

    try:
        date = parsedate_to_datetime(header("date")).isoformat()
    except (OverflowError, ValueError):
        date = ""
    ids = (header("message-id"), header("in-reply-to"), header("references"))
    body = re.sub(r"\r\n?", "\n", _body(message, recoded)).rstrip()
    return Mail(*ids, header("from"), date, header("subject"), body, header("reply-to"))


def _decode_words(words: re.Match[str]) -> str:
    try:
        return "".join(_text(part, charset) for part, charset in decode_header(words[0]))
    except HeaderParseError:
        return words[0]


def _body(part: Message, recoded: bool) -> str:
    kind, content = part.get_content_type(), part.get_payload(decode=True)
    if kind.startswith("multipart/") and part.is_multipart():
        parts = [child for child in part.get_payload() if isinstance(child, Message)]
        parts = [child for child in parts if child.get_content_disposition() != "attachment"]
        if kind != "multipart/alternative":
            return "\n\n".join(filter(None, (_body(child, recoded) for child in parts)))
        parts.sort(key=lambda child: child.get_content_type() != "text/plain")
        return next(filter(str.strip, (_body(child, recoded) for child in parts)), "")
    # Archives that strip attachments can leave a "multipart" message with no parts.
    if not isinstance(content, bytes) or not kind.startswith(("text/plain", "text/html", "multi")):
        return ""
    transfer = str(part.get("Content-Transfer-Encoding", "")).strip().lower()
    as_is = recoded and transfer not in ("base64", "quoted-printable")
    text = _text(content, None if as_is else part.get_content_charset())
    return html_to_markdown(text) if kind == "text/html" else text


def _text(content: bytes, charset: str | None) -> str:
    """Decode as a browser would. Valid UTF-8 is no accident, whatever charset it is labelled."""
    text = content.decode("utf-8", "replace")
    if "\ufffd" not in text and not text.isascii():
        return text
    known = webencodings.lookup(charset or "")
    if known and known.name != "replacement":
        return str(webencodings.decode(content, known)[0])
    try:
        return content.decode(charset or "utf-8")
    except (LookupError, ValueError):
        return content.decode(detect_encoding(content), "replace")
