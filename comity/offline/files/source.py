"""An input that can be read more than once, with its format and encoding."""

import gzip
import logging
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, Literal, TextIO, TypeAlias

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
    r'\s*(?:\)\]\}\'|(?:```\w*)?[\[\s]*(?:\{\s*["}]|\[\s*"|\[\s*\]\s*(?:\[|\Z)))'
)
_WORDS_AFTER_JSON = re.compile(r'\s*(?:[^"\n]|"(?:[^"\\\n]|\\.)*+")*?[\]}][ ,:.]*(?!null)[^\W\d]')
_MBOX_START = re.compile(r"\s*From \S+ [^\r\n]*\d:\d\d[^\r\n]*[\r\n]+[\w-]+:")
_BINARY = re.compile("[\0-\x06\x0e-\x1a]")
# No Western word has five accented letters in a row. Cyrillic or Chinese read as Western does.
_GARBLED_WORD = re.compile(rb"(?:([\xa1-\xff])(?!\1)){5}")
_log = logging.getLogger(__name__)


def detect_encoding(content: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, under Python's name for it."""
    found = chardet.detect(content, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


class Source:
    """A regular file at `path`, known to the user as `name`.

    `private` says whether to read posts that the platform shows only to staff. `left_out` counts
    the posts that were not read, by reason, and `private_threads` has the keys of such threads.
    """

    def __init__(
        self, path: Path, name: str, encoding: str | None, stated: Format | None, private: bool
    ) -> None:
        self.path, self.name, self.private = path, name, private
        self.stated_encoding, self.stated_format = encoding, stated
        self.left_out: Counter[str] = Counter()
        self.private_threads: set[Hashable] = set()
        self._noted: set[str] = set()
        with path.open("rb") as file:
            self._head = file.read(1 << 16)
            # A file's only accent may be in its last row.
            block = self._head
            while block and block.isascii():
                block = file.read(1 << 16)
            self._sample = block + file.read(1 << 12) or self._head
        self.encoding = encoding or detect_encoding(self._sample)
        self.format: Format = stated or self._find_format()

    @cached_property
    def is_blank(self) -> bool:
        """Whether it holds only white space, as the output of an export that failed does."""
        return not self._head.decode(self.encoding, "replace").strip("\ufeff \t\r\n")

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        """The decoded text. A damaged byte becomes U+FFFD only where it spoils nothing else."""
        if self.format == "xlsx":
            raise BadInput(f"{self.name} is a workbook or a zip archive, not a text file")
        advice = "name its encoding (such as cp1251, gbk or shift_jis) with --encoding"
        guessed = None if self.stated_encoding else self.encoding
        if guessed == "cp1252" and not self._sample.isascii():
            if _GARBLED_WORD.search(self._sample):
                raise BadInput(f"{self.name} is in another script; save it as UTF-8, or {advice}")
            self.note(f"it is not UTF-8 and was read as Windows-1252; if that is wrong, {advice}")
        errors = "replace" if guessed in ("utf-8", "utf-8-sig", "cp1252") else "strict"
        try:
            with self.path.open(encoding=self.encoding, errors=errors, newline=newline) as file:
                yield file
        except UnicodeError as error:
            problem = f"is not valid {self.encoding}: it is cut short or in another encoding"
            raise BadInput(f"{self.name} {problem}") from error

    def lines(self, *, raw: bool = False) -> Iterator[str]:
        """The lines with their line ends. With `raw`, each byte is one character."""
        limit = limits.MAX_LINE_CHARACTERS
        with self.path.open(encoding="latin-1") if raw else self.text(newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, limit + 1), ""), start=1):
                if len(line) > limit:
                    raise self.error(f"line {number}", f"it is {limits.over(limit)}")
                # Files joined with `cat` have a byte-order mark at every seam.
                yield self.checked(line).removeprefix("\xef\xbb\xbf" if raw else "\ufeff")

    def checked(self, text: str) -> str:
        """Pass on some of its text, with a note if that is damaged."""
        if "\ufffd" in text:
            self.note("it holds damaged characters, which were read as U+FFFD")
        return text

    def note(self, message: str, *, kind: str = "") -> None:
        """Tell the user what was skipped or assumed, once for each kind."""
        if (kind or message) not in self._noted:
            self._noted.add(kind or message)
            _log.warning("note: %s: %s", self.name, message)

    def note_left_out(self) -> None:
        """Tell the user how many posts were left out for each reason."""
        for reason, count in self.left_out.items():
            self.note(f"{reason}: {count:,}")

    def error(self, place: str, problem: str) -> BadInput:
        """The error for something wrong at a place in this input."""
        return BadInput(f"{self.name}, {place}: {problem}")

    def unknown_layout(self) -> BadInput:
        """The error for JSON from a platform that no reader knows."""
        return BadInput(
            f"{self.name} has an unknown layout; the JSON of GitHub, GitLab, Gerrit and Discourse "
            "is read, or a list of objects that each have a 'text'"
        )

    def _find_format(self) -> Format:
        if self._head.startswith(b"PK\x03\x04"):
            return "xlsx"
        if self._head.startswith(b"ustar", 257):
            raise BadInput(f"{self.name} has an unknown layout: it is a tar archive; unpack it")
        text = self._head[:4096].decode(self.encoding, "replace").removeprefix("\ufeff")
        kinds = [kind for start, kind in _UNREADABLE.items() if self._head.startswith(start)]
        if kinds or len(_BINARY.findall(text)) > max(len(text) / 16, 4):
            kind = kinds[0] if kinds else "a binary file"
            raise BadInput(f"{self.name} is {kind}; save it as XLSX, CSV or plain text")
        suffix = PurePath(self.name.lower().removesuffix(".gz")).suffix
        named = next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes), None)
        # A comment may open with a piece of JSON and go on in words.
        if named != "document" and _JSON_START.match(text) and not _WORDS_AFTER_JSON.match(text):
            return "json"
        return named or ("mbox" if _MBOX_START.match(text) else "text")


Input: TypeAlias = str | Path | Source


@contextmanager
def open_source(
    path: Input,
    encoding: str | None = None,
    *,
    input_format: Format | None = None,
    private: bool = False,
) -> Iterator[Source]:
    """Open a file, or standard input for `-`. An open `Source` is passed through.

    Pipes and gzip files are first copied to a temporary folder that only the user can read.
    """
    if isinstance(path, Source):
        yield path
        return
    try:
        "".encode("utf-8" if encoding is None else encoding)
    except (LookupError, UnicodeError) as error:
        raise BadInput(f"{encoding!r} is not a known text encoding") from error
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    with ExitStack() as stack:
        try:
            if piped or not os.path.isfile(path):
                pipe = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
                path = _copy(pipe, stack, name)
            with open(path, "rb") as file:
                if file.peek(3).startswith(b"\x1f\x8b\x08"):
                    path = _copy(gzip.GzipFile(fileobj=file), stack, name)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise BadInput(f"{name} is a damaged or incomplete gzip file") from error
        except OSError as error:
            raise BadInput(f"cannot read {name}: {error.strerror}") from error
        try:
            yield Source(Path(path), name, encoding, input_format, private)
        except RecursionError:
            raise BadInput(f"{name} is nested too deeply") from None


def read_text(path: Input) -> str:
    """A whole text file, with `\\n` for every line end."""
    with open_source(path) as source, source.text() as file:
        text = file.read(limits.MAX_LINE_CHARACTERS + 1)
    if len(text) > limits.MAX_LINE_CHARACTERS:
        raise BadInput(f"{source.name} is {limits.over(limits.MAX_LINE_CHARACTERS)}")
    return source.checked(text).removeprefix("\ufeff")


def _copy(stream: Any, stack: ExitStack, name: str) -> Path:
    path = Path(stack.enter_context(TemporaryDirectory(prefix="comity-")), "input")
    limit = limits.MAX_GUNZIPPED_BYTES
    with path.open("wb") as copy:
        while block := stream.read(1 << 20):
            if isinstance(stream, gzip.GzipFile) and copy.tell() + len(block) > limit:
                raise BadInput(f"{name} unpacks to {limits.over(limit, 'bytes')}; unpack it first")
            copy.write(block)
    return path
