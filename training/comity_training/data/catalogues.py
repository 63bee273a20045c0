"""Harmless technical sentences in many languages, from programs' gettext catalogues."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polib

from comity.errors import BadInput
from comity_training.data.published import without_twins
from comity_training.data.rows import Row
from comity_training.data.split import normalise

SOURCE = "catalogues"
SYSTEM_FOLDER = Path("/usr/share/locale")
FOR_TRAINING = ("apt", "bash", "coreutils", "dpkg", "findutils", "glib20", "libc", "make", "shadow")
FOR_CHECKING = ("git", "tar", "wget")
"""Never trained on. git has no Japanese, so two others stand beside it."""

# A message of several words, without placeholders, markup or a table's columns.
_SENTENCE = re.compile(r"[A-Za-z][^\s%$<>{}_]*(?: [^\s%$<>{}_]+){4,30}")


def load_catalogues(
    folder: Path, language: str, programs: Sequence[str], most: int | None
) -> list[Row]:
    """Up to `most` messages, always the same ones, from a folder laid out like `SYSTEM_FOLDER`.

    A row's key is its English original, so a message has one fold in all languages.
    """
    locales = [folder / language, *sorted(folder.glob(f"{language}_[A-Z][A-Z]"))]
    files = [locale / "LC_MESSAGES" / f"{name}.mo" for locale in locales for name in programs]
    rows = without_twins(row for file in files if file.is_file() for row in _messages(file))
    return sorted(rows, key=lambda row: hashlib.sha256(row.key.encode()).digest()[::-1])[:most]


def missing(folder: Path, language: str, programs: Sequence[str]) -> BadInput:
    """The error for a language without any message."""
    return BadInput(
        f"{folder} holds no catalogue of {', '.join(programs)} for the language {language}; "
        "see docs/languages.md, and give their folder with --catalogues"
    )


def _messages(file: Path) -> Iterator[Row]:
    try:
        entries = polib.mofile(str(file))
    except Exception as error:  # The library lets through whatever its parsing raises.
        raise BadInput(f"{file} is not a gettext catalogue: {error}") from error
    for entry in entries:
        english, text = entry.msgid.strip(), " ".join(entry.msgstr.split())
        if text and text != english and _SENTENCE.fullmatch(english):
            yield Row(SOURCE, normalise(english), text, 0)
