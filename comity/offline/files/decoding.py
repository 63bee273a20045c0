"""Choosing the encoding of a text file: UTF-8, UTF-16, UTF-32, or else Windows-1252."""

import codecs
import re
from functools import partial
from typing import IO

from comity.errors import BadInput

WESTERN = "comity-cp1252"
"""An error handler that reads undecodable bytes as Windows-1252, so that none is dropped."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile("[^\0-\x7f]+")


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(WESTERN, _as_western)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, if the file starts with their mark or every other byte is zero."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 4, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def narrow_encoding(file: IO[bytes], name: str) -> tuple[str, str]:
    """The encoding of a file that is not wide, and a note if it is not plain UTF-8.

    The whole file is read, since its only accent may be in its last row.
    """
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    valid = invalid = foreign = 0
    for block in iter(partial(file.read, 1 << 18), b""):
        for run in _NOT_ASCII.findall(decoder.decode(block)):
            undecoded = len(_UNDECODED.findall(run))
            valid += len(run) - undecoded
            invalid += undecoded
            # Western text has an accent here and there. Whole words of them are another script.
            if len(set(run)) > 3:
                foreign += undecoded
    invalid += len(decoder.decode(b"", final=True))
    if not invalid:
        return "utf-8", ""
    if foreign > invalid / 2:
        raise BadInput(
            f"{name} is not in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or name its "
            "encoding (such as cp1251, gbk or shift_jis) with --encoding"
        )
    if valid >= invalid:
        return "utf-8", f"{invalid:,} of its bytes are not UTF-8 and were read as Windows-1252"
    return "cp1252", "it is not UTF-8 and was read as Windows-1252"
