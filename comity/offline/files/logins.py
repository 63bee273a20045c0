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
_COMMENT = re.compile(r"(?:^|\s)#.*")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\x1a\u200b-\u200f\u2060\ufeff]")


def read_logins(path: Input) -> list[str]:
    """The logins of a plain list, or of a table's login column, in order and with repeats.

    An `@`, a profile's address and `#` comments are removed. Whether what is left is a real
    login is for the caller to find out.
    """
    with open_source(path) as source:
        cells = _cells(source)
        return [login for cell in cells if (login := _clean(cell))]


def _cells(source: Source) -> Iterator[str]:
    header = None
    if source.format == "xlsx":
        from comity.offline.files.workbook import Sheet

        sheet = Sheet(source, None, LOGIN, None)
        # A single column that is not named as one of logins starts with a login.
        if not sheet.layout.rank and all(len(line.filled) == 1 for line in sheet.sample):
            header = False
    elif source.format != "json":
        delimited = find_delimited(source, LOGIN, None)
        if not (delimited.is_wide and delimited.layout.rank):
            yield from _listed(source)
            return
        source.format = "csv"
    with open_table(source, role=LOGIN, header=header) as table:
        yield from map(table.text, table)


def _listed(source: Source) -> Iterator[str]:
    lines = [
        (number, cells)
        for number, line in enumerate(source.lines(), start=1)
        if (cells := _split(line)) and not line.startswith("```")
    ]
    # No login has a space, so leading lines with one are a title, if something else follows.
    start = next((i for i, (_, cells) in enumerate(lines) if " " not in cells[0]), 0)
    heading = lines[start][1] if lines else []
    if len(heading) == 1 and LOGIN.rank(heading[0]):
        start += 1
    if start:
        source.note(f"everything up to line {lines[start - 1][0]} was skipped as a heading")
    for number, cells in lines[start:]:
        if len(cells) > 1 and len(lines) - start > 1:
            raise source.error(
                f"line {number}",
                "it has several columns; put one login on each line, "
                "or add a header that names one column 'login'",
            )
        yield from cells


def _split(line: str) -> list[str]:
    cells = re.split("[,;\t]", _COMMENT.sub("", _INVISIBLE.sub("", line)))
    return [cell for cell in map(_clean, cells) if cell]


def _clean(cell: str) -> str:
    return _DECORATION.sub("", _INVISIBLE.sub("", cell).strip().strip("\"'").strip())
