"""An input that can be read more than once, with its format and encoding."""

import codecs
import gzip
import io
import json
import logging
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Any, Literal, TypeAlias

from comity.errors import BadInput
from comity.offline.files.decoding import WESTERN, narrow_encoding, wide_encoding

Format = Literal["csv", "xlsx", "json", "mbox", "text", "document"]
"""`csv` has any separator, `json` includes JSON Lines, `text` is one item a line."""

_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".mbox": "mbox",
    ".mbx": "mbox",
    ".eml": "mbox",
    ".md": "document",
    ".markdown": "document",
}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Office file",
    b"%PDF-": "a PDF document",
    b"PAR1\x15": "a Parquet file",
    b"{\\rtf": "a rich text document",
}
_JSON_START = re.compile(r'\s*(?:```\w*\s*)?(?:\[\s*)*(?:\{\s*["}]|\[\s*"|\[\s*\]\s*(?:\[|\Z))')
_MBOX_START = re.compile(r"\s*From \S+ [^\r\n]*\d:\d\d[^\r\n]*[\r\n]+[\w-]+:")
_BINARY = re.compile("[\0-\x06\x0e-\x1a]")
_HEAD_BYTES = 4096

_log = logging.getLogger(__name__)


class Source:
    """An open input. Each of its streams has its own position, so readers may overlap."""

    def __init__(
        self, file: IO[bytes], name: str, encoding: str | None, input_format: Format | None
    ) -> None:
        self.name = name
        self._file = file
        self._noted: set[str] = set()
        head = self.binary().read(_HEAD_BYTES)
        self.stated_encoding = encoding or wide_encoding(head)
        """The encoding that the user or a byte-order mark gave."""
        self.format_is_stated = input_format is not None
        self.format: Format = input_format or self._find_format(head)

    def binary(self) -> io.BufferedReader:
        """The bytes, from the start."""
        return io.BufferedReader(_View(self._file))

    def lines(self) -> Iterator[str]:
        """The decoded lines, each with its own line end."""
        with self._decoded() as text:
            for line in text:
                # Files joined with `cat` have a byte-order mark at every seam.
                yield line.removeprefix("\ufeff")

    def blocks(self) -> Iterator[str]:
        """The decoded text in pieces, for files that may be one endless line."""
        with self._decoded() as text:
            while block := text.read(1 << 16):
                yield block

    def note(self, message: str, *, kind: str = "") -> None:
        """Tell the user what was skipped or assumed, once for each kind."""
        if (kind or message) not in self._noted:
            self._noted.add(kind or message)
            _log.warning("note: %s: %s", self.name, message)

    def error(self, place: str, problem: str) -> BadInput:
        """The error for something wrong at a place in this input."""
        return BadInput(f"{self.name}, {place}: {problem}")

    @cached_property
    def _narrow_encoding(self) -> str:
        encoding, note = narrow_encoding(self.binary(), self.name)
        if note:
            self.note(note)
        return encoding

    @contextmanager
    def _decoded(self) -> Iterator[io.TextIOWrapper]:
        encoding = self.stated_encoding or self._narrow_encoding
        errors = "strict" if self.stated_encoding else WESTERN
        try:
            with io.TextIOWrapper(self.binary(), encoding, errors, newline="") as text:
                yield text
        except UnicodeError as error:
            raise BadInput(
                f"{self.name} is not valid {encoding}: it is cut short or in another encoding"
            ) from error

    def _find_format(self, head: bytes) -> Format:
        if head.startswith(b"PK\x03\x04"):
            return "xlsx"
        advice = "save it as XLSX, CSV or plain text"
        for start, kind in _UNREADABLE.items():
            if head.startswith(start):
                raise BadInput(f"{self.name} is {kind}; {advice}")
        text = head.decode(self.stated_encoding or "utf-8", "replace").removeprefix("\ufeff")
        if len(_BINARY.findall(text)) > max(len(text) / 16, 4):
            raise BadInput(f"{self.name} is a binary file; {advice}")
        named = _SUFFIXES.get(PurePath(self.name.lower().removesuffix(".gz")).suffix)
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
            "".encode(codecs.lookup(encoding).name)
        except (LookupError, UnicodeError) as error:
            raise BadInput(f"{encoding!r} is not a known text encoding") from error
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
            if piped or not file.seekable():
                file = _copy(file, stack)
            file.seek(0)
            if file.read(3) == b"\x1f\x8b\x08":
                file.seek(0)
                file = _copy(gzip.GzipFile(fileobj=file, mode="rb"), stack)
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
        return re.sub(r"\r\n?", "\n", "".join(source.lines()))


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


def _copy(stream: Any, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


class _View(io.RawIOBase):
    """A position of its own in a shared file. Closing it leaves the file open."""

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
