"""How large a file's parts may be. Each limit is checked before the memory is spent."""

_MEBI = 1 << 20

MAX_TEXT_CHARACTERS = 8 * _MEBI
"""A longer text costs only its own row. Passing any other limit refuses the file."""
MAX_LINE_CHARACTERS = 32 * _MEBI
"""Also for a CSV row of several lines, a Markdown file and a workbook's cell."""
MAX_COLUMNS = 16_384
"""As many as a spreadsheet has."""
MAX_JSON_CHARACTERS = 128 * _MEBI
"""For a value that must be held whole."""
MAX_MAIL_BYTES = 32 * _MEBI
"""Not counting attachments, which are skipped unread."""
MAX_WORKBOOK_BYTES = 512 * _MEBI
"""Unpacked. openpyxl holds a workbook's distinct texts in memory."""
MAX_GUNZIPPED_BYTES = 2048 * _MEBI


def over(limit: int, unit: str = "characters") -> str:
    """The words for a message, as in "over the limit of 16,384 columns"."""
    return f"over the limit of {limit:,} {unit}"
