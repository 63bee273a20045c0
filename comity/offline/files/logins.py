"""Lists of account names."""

import re
from collections.abc import Iterator

from comity.offline.files.columns import Role
from comity.offline.files.delimited import find_delimited
from comity.offline.files.source import Input, Source, open_source
from comity.offline.files.table import open_table

LOGIN = Role(
    "login",
    usual=("login", "logins", "username", "usernames", "github_login", "github_username"),
    rare=(
        *("contributor", "contributors", "account", "accounts", "user", "users", "handle"),
        *("author", "actor", "user.login", "author.login", "actor.login"),
    ),
)
_DECORATION = re.compile(r"^(?:[-*] +)?(?:@|(?:https?://)?(?:www\.)?github\.com/)?|/$", re.I)
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\x1a\u200b-\u200f\u2060\ufeff]")


def read_logins(path: Input) -> list[str]:
    """The logins of a plain list, or of a table's login column, in order and with repeats.

    An `@`, a profile's address and `#` comments are removed. Whether what is left is a real
    login is for the caller to find out.
    """
    with open_source(path) as source:
        if source.format == "xlsx":
            from comity.offline.files.workbook import Sheet

            # A single column that is not named as one of logins starts with a login.
            sheet = Sheet(source, None, LOGIN, None)
            is_list = not sheet.layout.rank and all(len(row.filled) == 1 for row in sheet.sample)
        elif source.format == "json":
            is_list = False
        elif (grid := find_delimited(source, LOGIN, None)).is_wide and grid.layout.rank:
            source.format, is_list = "csv", False
        else:
            return list(_listed(source))
        with open_table(source, role=LOGIN, header=False if is_list else None) as table:
            return [login for record in table if (login := _clean(table.text(record)))]


def _listed(source: Source) -> Iterator[str]:
    lines = [(n, cells) for n, line in enumerate(source.lines(), 1) if (cells := _split(line))]
    # No login has a space, so leading lines with one are a title, if something else follows.
    start = next((i for i, (_, cells) in enumerate(lines) if " " not in cells[0]), 0)
    start += bool(lines and len(lines[start][1]) == 1 and LOGIN.rank(lines[start][1][0]))
    if start:
        source.note(f"everything up to line {lines[start - 1][0]} was skipped as a heading")
    for number, cells in lines[start:]:
        if len(cells) > 1 and len(lines) - start > 1:
            advice = "put one login on each line, or add a header that names one column 'login'"
            raise source.error(f"line {number}", f"it has several columns; {advice}")
        yield from cells


def _split(line: str) -> list[str]:
    line = re.sub(r"(?:^```|(?<!\S)#).*", "", _INVISIBLE.sub("", line))
    return [cell for cell in map(_clean, re.split("[,;\t]", line)) if cell]


def _clean(cell: str) -> str:
    return _DECORATION.sub("", _INVISIBLE.sub("", cell).strip().strip("\"'").strip())
