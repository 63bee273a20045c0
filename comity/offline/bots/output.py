"""Writing accounts' results. Text, CSV and JSON have RABBIT's columns."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from comity.api.accounts import COUNTS, DISTRIBUTIONS, FEATURE_NAMES, STATISTICS, AccountResult
from comity.bots.features import Features
from comity.offline.files import CsvWriter, printable

_NONE = "-"


class TextWriter:
    """A table whose rows appear as they are known; `logins` set its width."""

    def __init__(self, stream: TextIO, logins: Iterable[str]) -> None:
        self._stream = stream
        self._width = max(len(printable(name)) for name in ("contributor", *logins))
        self._line("contributor", "type", "confidence")

    def write(self, result: AccountResult) -> None:
        row = _row(result)
        self._line(printable(result["login"]), row["type"], _number(row["confidence"]))
        if "events" in result:
            counts = ", ".join(f"{kind} {n}" for kind, n in result["activities"].items())
            print(f"    {result['events']} events; {counts or 'no activities'}", file=self._stream)
        if "features" in result:
            print(*_feature_lines(result["features"]), "", sep="\n", file=self._stream)

    def _line(self, login: str, kind: str, confidence: str) -> None:
        print(f"{login:{self._width}}  {kind:12}  {confidence:>10}", file=self._stream)


class TableWriter:
    """CSV. With `explain`, the number of events and the 45 features follow."""

    def __init__(self, stream: TextIO, explain: bool) -> None:
        details = ["events", *FEATURE_NAMES] if explain else []
        self._csv = CsvWriter(stream, ["contributor", "type", "confidence", *details])

    def write(self, result: AccountResult) -> None:
        row = _row(result)
        self._csv.write(row | {"confidence": _NONE} if row["confidence"] is None else row)


class LinesWriter:
    """JSON Lines: each result as `/v1/bots` gives it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, result: AccountResult) -> None:
        print(json.dumps(result), file=self._stream)


def write_csv(stream: TextIO, results: Iterable[AccountResult], explain: bool) -> None:
    """A whole CSV file."""
    writer = TableWriter(stream, explain)
    for result in results:
        writer.write(result)


def write_json(stream: TextIO, results: Iterable[AccountResult]) -> None:
    """One array of the rows."""
    print(json.dumps([_row(result) for result in results], indent=2), file=stream)


def _row(result: AccountResult) -> dict[str, Any]:
    row: dict[str, Any] = {
        "contributor": result["login"],
        "type": result["type"] or "Error",
        "confidence": result["confidence"],
    }
    if "error" in result:
        row["error"] = result["error"]
    if "events" in result:
        row["events"] = result["events"]
    return row | result.get("features", {})


def _feature_lines(features: Features) -> list[str]:
    def line(name: str, cells: Iterable[str]) -> str:
        return f"    {name:4}" + "".join(f"{cell:>11}" for cell in cells)

    return [
        "    " + ", ".join(f"{name} {features[name]}" for name in COUNTS),
        line("", STATISTICS),
        *(
            line(name, (_number(features[f"{name}_{stat}"]) for stat in STATISTICS))
            for name in DISTRIBUTIONS
        ),
    ]


def _number(value: float | None) -> str:
    return _NONE if value is None else f"{value:.3f}"
