"""Counting messages, and the flagged ones among them, in periods of time."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import NamedTuple

_MOST_PERIODS = 40


class Period(NamedTuple):
    """One bar of the chart."""

    label: str
    messages: int
    flagged: int

    @property
    def share(self) -> float:
        return self.flagged / self.messages if self.messages else 0.0


class Trend(NamedTuple):
    """Consecutive periods of one `unit`, empty ones included."""

    unit: str
    periods: list[Period]


def day(moment: date) -> str:
    """As in "7 Jan 2026"."""
    return f"{moment.day} {moment:%b %Y}"


def _day(ordinal: int) -> str:
    return day(date.fromordinal(ordinal))


# For each unit, shortest first: the number of a moment's period, and that number's label.
_UNITS: dict[str, tuple[Callable[[datetime], int], Callable[[int], str]]] = {
    "hour": (
        lambda t: t.toordinal() * 24 + t.hour,
        lambda n: f"{_day(n // 24)[:-5]} {n % 24:02}:00",
    ),
    "day": (datetime.toordinal, _day),
    "week": (lambda t: (t.toordinal() - 1) // 7, lambda n: _day(n * 7 + 1)),
    "month": (
        lambda t: t.year * 12 + t.month - 1,
        lambda n: f"{date(n // 12, n % 12 + 1, 1):%b %Y}",
    ),
    "quarter": (lambda t: t.year * 4 + (t.month - 1) // 3, lambda n: f"Q{n % 4 + 1} {n // 4}"),
    "year": (lambda t: t.year, str),
}


def trend_of(messages: Sequence[tuple[datetime, bool]]) -> Trend | None:
    """From each message's time and whether it was flagged, in the shortest unit that fits.

    Over more than forty years, which means a broken clock, the empty years are left out.
    """
    if not messages:
        return None
    first, last = min(messages)[0], max(messages)[0]
    fitting = (u for u, (n, _) in _UNITS.items() if n(last) - n(first) < _MOST_PERIODS)
    unit = next(fitting, "year")
    number, label = _UNITS[unit]
    written = Counter(number(moment) for moment, _ in messages)
    flagged = Counter(number(moment) for moment, is_flagged in messages if is_flagged)
    numbers: Sequence[int] = range(number(first), number(last) + 1)
    if len(numbers) > _MOST_PERIODS:
        numbers = sorted(written)
    return Trend(unit, [Period(label(n), written[n], flagged[n]) for n in numbers])
