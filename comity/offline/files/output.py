"""Writing results: whole files or none, and users' text that stays text."""

import csv
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from comity.errors import BadInput
from comity.offline.files.records import as_text

_FORMULA = re.compile(r"[\t\r\n]|[\s\0-\x1f\ufeff]*[=+@＝＋＠－-]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_AS_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


def safe_cell(value: Any) -> str:
    """A value as a CSV cell, with an apostrophe in front if a spreadsheet would evaluate it."""
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def original_cell(cell: str) -> str:
    """A cell that is read back, without the apostrophe that `safe_cell` put in front."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def printable(text: str) -> str:
    """One line, in which characters that would steer a terminal are spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], re.sub(r"[\t\r\n]+", " ", text))


class CsvWriter:
    """Writes the header at once, then a row for each mapping. No cell can become a formula.

    With `mark`, a file starts with the byte-order mark without which Excel garbles accents.
    """

    def __init__(self, stream: TextIO, columns: Sequence[str], *, mark: bool = True) -> None:
        self._stream = stream
        self._columns = list(columns)
        self._on_terminal = stream.isatty()
        if mark and _identity(stream) and not stream.tell():
            stream.write("\ufeff")
        self.write(dict(zip(columns, columns, strict=True)))

    def write(self, row: Mapping[str, Any]) -> None:
        """Columns that the row lacks are left empty."""
        cells = [safe_cell(row.get(column)) for column in self._columns]
        if self._on_terminal:
            cells = [printable(cell) for cell in cells]
        # A spreadsheet may split at these too, and start a formula in the middle of a cell.
        risky = any(";" in cell or "\t" in cell for cell in cells)
        writer = csv.writer(self._stream, quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL)
        writer.writerow(cells)


@contextmanager
def open_output(
    path: str | Path | None, inputs: Sequence[str | Path] = (), *, private: bool = False
) -> Iterator[TextIO]:
    """A UTF-8 stream to a file, or to standard output for None and `-`.

    A file is written beside its place and moved there when the block ends without an error, so
    an earlier one survives a failure. It is refused if it is one of `inputs`. Only its owner can
    read a `private` file, or a new one whose inputs are not all files that anyone can read.
    """
    to_stdout = path is None or str(path) == "-"
    name = "standard output" if to_stdout else str(path)
    written = _identity(sys.stdout if to_stdout else name)
    if written and written in [_identity(sys.stdin if str(i) == "-" else i) for i in inputs]:
        raise BadInput(f"{name} is also the input; write to another file")
    try:
        if to_stdout:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(**_AS_TEXT)
            yield sys.stdout
            sys.stdout.flush()
        elif os.path.exists(name) and not written:
            # A device or a pipe is written to, not replaced.
            with open(name, "w", **_AS_TEXT) as stream:
                yield stream
        else:
            target = Path(os.path.realpath(name))
            draft = target.with_name(f".comity-{secrets.token_hex(6)}.part")
            opener = partial(os.open, mode=0o600 if private or not _are_public(inputs) else 0o666)
            try:
                with open(draft, "x", opener=opener, **_AS_TEXT) as stream:
                    if written and not private:
                        shutil.copymode(target, draft)
                    yield stream
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"cannot write {name}: {error.strerror}") from error


def _are_public(files: Iterable[str | Path]) -> bool:
    return all(os.path.isfile(file) and os.stat(file).st_mode & 0o004 for file in files)


def _identity(file: Any) -> tuple[int, int] | None:
    """What two names of one regular file have in common, or None if it is no regular file."""
    with suppress(AttributeError, OSError, ValueError):
        place = file if isinstance(file, str | Path) else file.fileno()
        if os.path.isfile(place):
            return os.stat(place).st_dev, os.stat(place).st_ino
    return None
