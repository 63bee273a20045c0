"""Times as spreadsheets and databases write them."""

import re
from datetime import datetime

from dateutil import parser

_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([./-])(\d{1,2})\2(?:\d{4}|\d{2})\b")
_BARE_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d*\s*")
# JavaScript writes "GMT+0200 (Central European Summer Time)", whose sign dateutil would reverse.
_ZONE_NAMES = re.compile(r"(?:GMT|UTC)(?=[-+]\d)|\([^()]*\)\s*$")
_NO_TIME = ("-", "na", "n/a", "#n/a", "nan", "nat", "none", "null")
_LONGEST = 100


def orders_shown(written: str) -> set[bool]:
    """{True} if this time can only have its day first, {False} if its month; else nothing."""
    if found := _DAY_AND_MONTH.match(written):
        if int(found[1]) > 12 or (found[2] == "." and int(found[3]) <= 12):
            return {True}
        if int(found[3]) > 12:
            return {False}
    return set()


def read_time(written: str, day_first: bool | None) -> datetime | str:
    """The time, "" for none, or `written` itself for `Message` to read or refuse.

    Raises `ValueError` for a date like 01/02/2026 when `day_first` is None.
    """
    if written.lower() in _NO_TIME:
        return ""
    if len(written) > _LONGEST:
        return written
    numeric = _DAY_AND_MONTH.match(written)
    if numeric and day_first is None:
        shown = orders_shown(written)
        if not shown and int(numeric[1]) != int(numeric[3]):
            raise ValueError(
                f"the time {written!r} could start with its day or its month; "
                "give --day-first or --month-first"
            )
        day_first = True in shown
    if not numeric and _BARE_NUMBER.fullmatch(written):
        return written
    try:
        # A part that is missing is taken from the default, and so differs between the two.
        one, other = (
            parser.parse(
                _ZONE_NAMES.sub("", written),
                default=default,
                dayfirst=bool(numeric and day_first),
                tzinfos=_offset,
            )
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        # An offset of a day or more shows only when it is used.
        one.utcoffset()
    except (ValueError, OverflowError):
        return written
    return one if one == other else written


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError("a zone's abbreviation can stand for several offsets")
    return seconds
