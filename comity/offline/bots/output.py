"""Writing accounts' results as they become known. Text, CSV and JSON have RABBIT's columns."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from comity.api.accounts import COUNTS, DISTRIBUTIONS, FEATURE_NAMES, STATISTICS, AccountResult
from comity.offline.files import CsvWriter, printable

_COLUMNS = ("contributor", "type", "confidence")


def write_results(
    results: Iterable[AccountResult],
    stream: TextIO,
    form: str,
    logins: Sequence[str],
    explain: bool,
) -> list[AccountResult]:
    """Write `text`, `csv`, `json`, or `jsonl` as `/v1/bots` answers. `logins` set the width."""
    width = max(len(printable(name)) for name in ("contributor", *logins))
    details = ["events", *FEATURE_NAMES] if explain else []
    # Logins are plain ASCII, and programs that read RABBIT's files expect no byte-order mark.
    table = CsvWriter(stream, [*_COLUMNS, *details], mark=False) if form == "csv" else None
    if form == "text":
        print(_line(width, *_COLUMNS), file=stream)
    written = []
    for result in results:
        written.append(result)
        if table:
            table.write(
                _row(result) | ({"confidence": "-"} if result["confidence"] is None else {})
            )
        elif form == "text":
            print(*_lines(result, width), sep="\n", file=stream)
        elif form == "jsonl":
            print(json.dumps(result), file=stream)
        stream.flush()
    if form == "json":
        print(json.dumps(list(map(_row, written)), indent=2), file=stream)
    return written


def _row(result: Any) -> dict[str, Any]:
    cells = (result["login"], result["type"] or "Error", result["confidence"])
    others = {key: result[key] for key in ("error", "events") if key in result}
    return dict(zip(_COLUMNS, cells, strict=True)) | others | result.get("features", {})


def _lines(result: AccountResult, width: int) -> Iterator[str]:
    login, kind = printable(result["login"]), result["type"] or "Error"
    yield _line(width, login, kind, _number(result["confidence"]))
    if "events" in result:
        counts = ", ".join(f"{kind} {n}" for kind, n in result["activities"].items())
        yield f"    {result['events']} events; {counts or 'no activities'}"
    if features := result.get("features"):
        yield "    " + ", ".join(f"{name} {features[name]}" for name in COUNTS)
        yield " " * 8 + "".join(f"{statistic:>11}" for statistic in STATISTICS)
        for name in DISTRIBUTIONS:
            cells = (_number(features[f"{name}_{statistic}"]) for statistic in STATISTICS)
            yield f"    {name:4}" + "".join(f"{cell:>11}" for cell in cells)
        yield ""


def _line(width: int, login: str, kind: str, confidence: str) -> str:
    return f"{login:{width}}  {kind:12}  {confidence:>10}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
