"""Reading users' files as they are really saved, and writing results safely.

Every reader takes a path, `-` for standard input, or an open `Source`. A file that cannot be
read raises `BadInput`; whatever was skipped or assumed is logged as a warning.
"""

from comity.offline.files.columns import TEXT, Role
from comity.offline.files.json_values import read_json_values
from comity.offline.files.logins import read_logins
from comity.offline.files.mail import Mail, read_mail
from comity.offline.files.output import CsvWriter, open_output, original_cell, printable, safe_cell
from comity.offline.files.records import Record
from comity.offline.files.source import Source, open_source, read_text
from comity.offline.files.table import Table, open_table, read_texts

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
