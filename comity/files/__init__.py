"""Reading users' files as they are really saved, and writing results safely.

Every reader takes a path, `-` for standard input, or an open `Source`. A file that cannot be
read raises `BadInput`; whatever was skipped or assumed is logged to `comity.files` as a warning.
"""

from comity.files.columns import TEXT, Role
from comity.files.json_stream import read_json_values
from comity.files.logins import read_logins
from comity.files.mail import Mail, read_mail
from comity.files.output import CsvWriter, open_output, original_cell, printable, safe_cell
from comity.files.records import Record
from comity.files.source import Source, open_source, read_text
from comity.files.table import Table, open_table, read_texts

__all__ = [
    "TEXT",
    "CsvWriter",
    "Mail",
    "Record",
    "Role",
    "Source",
    "Table",
    "open_output",
    "open_source",
    "open_table",
    "original_cell",
    "printable",
    "read_json_values",
    "read_logins",
    "read_mail",
    "read_text",
    "read_texts",
    "safe_cell",
]
