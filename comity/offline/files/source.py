"""An input that can be read more than once, with its format and encoding."""

import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Any, Literal, TypeAlias

import chardet

from comity.errors import BadInput
from comity.offline.files import limits

Format = Literal["csv", "xlsx", "json", "mbox", "text", "document"]
"""`csv` has any separator, `json` includes JSON Lines, `text` is one item a line."""

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "mbox": (".mbox", ".mbx", ".eml"),
    "document": (".md", ".markdown"),
}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Office file",
    b"%PDF-": "a PDF document",
    b"PAR1\x15": "a Parquet file",
    b"{\\rtf": "a rich text document",
}
_JSON_START = re.compile(
    r"\s*\)\]\}'|" r'\s*(?:```\w*\s*)?(?:\[\s*)*(?:\{\s*["}]|\[\s*"|\[\s*\]\s*(?:\[|\Z))'
)
_MBOX_START = re.compile(r"\s*From \S+ [^\r\n]*\d:\d\d[^\r\n]*[\r\n]+[\w-]+:")
_BINARY = re.compile("[\0-\x06\x0e-\x1a]")
_GARBLED_WORD = re.compile(r"(?:([¡-ÿ])(?!\1)){6}")
"""No Western word has six accented letters in a row. Cyrillic or Chinese read as Western does."""
_HEAD_BYTES = 4096
_SAMPLE_BYTES = 1 << 16

_log = logging.getLogger(__name__)


def detect_encoding(content: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, under Python's name for it."""
    found = chardet.detect(content, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


class Source:
    """An open input. Each of its streams has its own position, so readers may overlap."""

    def __init__(
        self, file: IO[bytes], name: str, encoding: str | None, input_format: Format | None
    ) -> None:
        self.name = name
        self._file = file
        self._noted: set[str] = set()
        self.stated_encoding = encoding
        self.format_is_stated = input_format is not None
        self.format: Format = input_format or self._find_format()

    def binary(self) -> io.BufferedReader:
        """The bytes, from the start."""
        return io.BufferedReader(_Cursor(self._file))

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user stated, or else the one that the content shows."""
        return self.stated_encoding or detect_encoding(self._sample)

    def lines(self) -> Iterator[str]:
        """The decoded lines, each with its own line end."""
        # Files joined with `cat` have a byte-order mark at every seam.
        return (line.removeprefix("\ufeff") for line in self._decoded(self._lines_of, newline=""))

    def raw_lines(self) -> Iterator[str]:
        """The lines with one character for each byte, whatever the encoding."""
        return self._lines_of(io.TextIOWrapper(self.binary(), "latin-1"))

    def blocks(self) -> Iterator[str]:
        """The text in pieces, with `\\n` for every line end. A file may be one endless line."""
        return self._decoded(lambda text: iter(partial(text.read, 1 << 16), ""), newline=None)

    def note(self, message: str, *, kind: str = "") -> None:
        """Tell the user what was skipped or assumed, once for each kind."""
        if (kind or message) not in self._noted:
            self._noted.add(kind or message)
            _log.warning("note: %s: %s", self.name, message)

    def error(self, place: str, problem: str) -> BadInput:
        """The error for something wrong at a place in this input."""
        return BadInput(f"{self.name}, {place}: {problem}")

    def unknown_layout(self) -> BadInput:
        """The error for JSON from a platform that no reader knows."""
        return BadInput(
            f"{self.name} has an unknown layout; the JSON of GitHub, GitLab, Gerrit and Discourse "
            "is read, or a list of objects that each have a 'text'"
        )

    @cached_property
    def _sample(self) -> bytes:
        """The first stretch that is not ASCII: a file's only accent may be in its last row."""
        stream = self.binary()
        for block in iter(partial(stream.read, _SAMPLE_BYTES), b""):
            if not block.isascii():
                return block + stream.read(_HEAD_BYTES)
        return self.binary().read(_HEAD_BYTES)

    def _lines_of(self, text: IO[str]) -> Iterator[str]:
        limit = limits.MAX_LINE_CHARACTERS
        for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), start=1):
            if len(line) > limit:
                raise self.error(f"line {number}", f"it is {limits.over(limit)}")
            yield line

    def _decoded(
        self, split: Callable[[IO[str]], Iterator[str]], newline: str | None
    ) -> Iterator[str]:
        advice = "name its encoding (such as cp1251, gbk or shift_jis) with --encoding"
        guessed = None if self.stated_encoding else self.encoding
        if guessed == "cp1252" and not self._sample.isascii():
            if _GARBLED_WORD.search(self._sample.decode("latin-1")):
                raise BadInput(f"{self.name} is in another script; save it as UTF-8, or {advice}")
            self.note(f"it is not UTF-8 and was read as Windows-1252; if that is wrong, {advice}")
        errors = "replace" if guessed in ("utf-8", "utf-8-sig", "cp1252") else "strict"
        try:
            for piece in split(io.TextIOWrapper(self.binary(), self.encoding, errors, newline)):
                if "\ufffd" in piece:
                    self.note("it holds damaged characters, which were read as U+FFFD")
                yield piece
        except UnicodeError as error:
            raise BadInput(
                f"{self.name} is not valid {self.encoding}: it is cut short or in another encoding"
            ) from error

    def _find_format(self) -> Format:
        head = self.binary().read(_HEAD_BYTES)
        if head.startswith(b"PK\x03\x04"):
            return "xlsx"
        if head.startswith(b"ustar", 257):
            raise BadInput(f"{self.name} has an unknown layout: it is a tar archive; unpack it")
        advice = "save it as XLSX, CSV or plain text"
        for start, kind in _UNREADABLE.items():
            if head.startswith(start):
                raise BadInput(f"{self.name} is {kind}; {advice}")
        text = head.decode(self.encoding, "replace").removeprefix("\ufeff")
        if len(_BINARY.findall(text)) > max(len(text) / 16, 4):
            raise BadInput(f"{self.name} is a binary file; {advice}")
        suffix = PurePath(self.name.lower().removesuffix(".gz")).suffix
        named = next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes), None)
        if named != "document" and _starts_as_json(text):
            return "json"
        return named or ("mbox" if _MBOX_START.match(text) else "text")


Input: TypeAlias = str | Path | Source


@contextmanager
def open_source(
    path: Input, encoding: str | None = None, *, input_format: Format | None = None
) -> Iterator[Source]:
    """Open a file, or standard input for `-`. An open `Source` is passed through.

    Pipes and gzip files are first copied to a nameless temporary file.
    """
    if isinstance(path, Source):
        yield path
        return
    if encoding is not None:
        try:
            "".encode(encoding)
        except (LookupError, UnicodeError) as error:
            raise BadInput(f"{encoding!r} is not a known text encoding") from error
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
            if piped or not file.seekable():
                file = _copy(file, stack, name)
            file.seek(0)
            if file.read(3) == b"\x1f\x8b\x08":
                file.seek(0)
                file = _copy(gzip.GzipFile(fileobj=file, mode="rb"), stack, name)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise BadInput(f"{name} is a damaged or incomplete gzip file") from error
        except OSError as error:
            raise BadInput(f"cannot read {name}: {error.strerror}") from error
        yield Source(file, name, encoding, input_format)


def read_text(path: Input) -> str:
    """A whole text file, with `\\n` for every line end."""
    with open_source(path) as source:
        if source.format == "xlsx":
            raise BadInput(f"{source.name} is a workbook or a zip archive, not a text file")
        text = io.StringIO()
        for block in source.blocks():
            text.write(block)
            if text.tell() > limits.MAX_LINE_CHARACTERS:
                raise BadInput(f"{source.name} is {limits.over(limits.MAX_LINE_CHARACTERS)}")
        return text.getvalue().removeprefix("\ufeff")


def _starts_as_json(head: str) -> bool:
    """Whether it is JSON, and not a comment that opens with a piece of JSON and goes on."""
    if not _JSON_START.match(head):
        return False
    head = head.lstrip()
    try:
        end = json.JSONDecoder().raw_decode(head)[1]
    except (RecursionError, ValueError):
        return True
    return not re.match(r"[ ,:.]*[^\W\d]", head[end:])


def _copy(stream: Any, stack: ExitStack, name: str) -> IO[bytes]:
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    limit = limits.MAX_GUNZIPPED_BYTES
    while block := stream.read(1 << 20):
        if isinstance(stream, gzip.GzipFile) and copy.tell() + len(block) > limit:
            raise BadInput(f"{name} unpacks to {limits.over(limit, 'bytes')}; unpack it first")
        copy.write(block)
    return copy


class _Cursor(io.RawIOBase):
    """An independent read position in a shared file. Closing it leaves the file open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
