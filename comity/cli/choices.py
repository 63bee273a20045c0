"""Reading the values of the options that `analyze` and `threads` share."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import PurePath

from comity.configuration import parse_thresholds
from comity.errors import BadInput

_OUTPUT_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_UNWRITTEN_SUFFIXES = (".json", ".tsv", ".xlsx", ".xls", ".gz", ".parquet")


def names(option: str, values: Sequence[str] | None, allowed: Collection[str]) -> list[str]:
    """The names that an option lists, with commas or by being repeated."""
    found = re.findall(r"[^,\s]+", ",".join(values or ()).lower().replace("-", "_"))
    unknown = [name for name in found if name not in allowed]
    if unknown or (values and not found):
        problem = f"has no {unknown[0]!r}" if unknown else "is empty"
        raise BadInput(f"{option} {problem}; choose from {', '.join(allowed)}")
    return found


def thresholds(values: Sequence[str] | None, allowed: Collection[str]) -> dict[str, float]:
    """The thresholds among `allowed` in `COMITY_THRESHOLDS`, overridden by the option's."""
    found = {}
    if variable := os.environ.get("COMITY_THRESHOLDS"):
        from comity.threads import THREAD_SCORES

        found = parse_thresholds("COMITY_THRESHOLDS", variable, (*allowed, *THREAD_SCORES))
    for value in values or ():
        found |= parse_thresholds("--thresholds", value, allowed)
    return {name: score for name, score in found.items() if name in allowed}


def output_format(value: str | None, output: str | None) -> str:
    """The format that was named, or else the one that the output's extension promises."""
    if value is not None:
        return names("--format", [value], ("table", "jsonl", "csv"))[0]
    suffix = PurePath(output or "").suffix.lower()
    if suffix in _UNWRITTEN_SUFFIXES:
        raise BadInput(f"{suffix} files cannot be written; end --output in .csv or .jsonl")
    return _OUTPUT_SUFFIXES.get(suffix, "table")
