"""Reading the values of the command's options."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from typing import cast, get_args

from comity.api.detectors import DEFAULT_DETECTORS, DETECTORS, THRESHOLD_NAMES
from comity.configuration import parse_thresholds
from comity.errors import BadInput
from comity.offline.files.source import Format

# Read backwards, so that a label which two detectors share means the first of them.
_LABELS = {
    label: name
    for name, detector in reversed(DETECTORS.items())
    for label in (detector.positive, detector.negative)
}
_OUTPUT_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_UNWRITTEN_SUFFIXES = (".json", ".tsv", ".xlsx", ".xls", ".gz", ".parquet")
_INPUT_ALIASES = {"tsv": "csv", "jsonl": "json", "txt": "text", "eml": "mbox"}


def counts_as_label(detector: str, label: str) -> bool:
    """False for `civility_given_tone`, whose labels are incivility's but flag nothing."""
    return _LABELS[label] == detector


def failing_labels(values: Sequence[str]) -> list[str]:
    """The labels of `--fail-on`. A detector's name stands for its first label."""
    if flagless := [n for n in _split(values) if n in DETECTORS and n not in _LABELS.values()]:
        raise BadInput(f"--fail-on cannot take {flagless[0]}, which flags nothing")
    labels = [DETECTORS[name].positive if name in DETECTORS else name for name in _split(values)]
    if values and not labels:
        raise BadInput("--fail-on is empty; give labels such as toxic,uncivil")
    return [_one_of("--fail-on", label, _LABELS) for label in labels]


def detectors(values: Sequence[str], failing: Sequence[str]) -> list[str]:
    """Those of `--detectors` and those that `--fail-on` needs, in the order of a result."""
    named = {_one_of("--detectors", name, DETECTORS) for name in _split(values)}
    wanted = {*(named or DEFAULT_DETECTORS), *(_LABELS[label] for label in failing)}
    return [name for name in DETECTORS if name in wanted]


def thresholds(values: Sequence[str], names: Collection[str] = THRESHOLD_NAMES) -> dict[str, float]:
    """The thresholds among `names` in `COMITY_THRESHOLDS`, overridden by the option's."""
    found = {}
    if variable := os.environ.get("COMITY_THRESHOLDS"):
        from comity.threads import THREAD_SCORES

        found = parse_thresholds("COMITY_THRESHOLDS", variable, (*THRESHOLD_NAMES, *THREAD_SCORES))
    for value in values:
        found |= parse_thresholds("--thresholds", value, names)
    return {name: score for name, score in found.items() if name in names}


def url(value: str | None, models: Path | None) -> str | None:
    """The service to ask, if any. `--models` is a flag, so it beats `COMITY_URL`."""
    if value is None:
        return None if models else os.environ.get("COMITY_URL") or None
    if not value.strip():
        raise BadInput("--url is empty; give the service's address, or leave the option out")
    if models:
        raise BadInput("give --url or --models, not both: a service uses its own models")
    return value


def output_format(value: str | None, output: str | None) -> str:
    """The format that was named, or else the one that the output's extension promises."""
    if value is not None:
        return _one_of("--format", value.lower(), ("table", "jsonl", "csv"))
    suffix = PurePath(output or "").suffix.lower()
    if suffix in _UNWRITTEN_SUFFIXES:
        raise BadInput(f"{suffix} files cannot be written; end --output in .csv or .jsonl")
    return _OUTPUT_SUFFIXES.get(suffix, "table")


def input_format(value: str | None) -> Format | None:
    """The format of `--input-format`."""
    if value is None:
        return None
    name = _INPUT_ALIASES.get(value.lower(), value.lower())
    return cast(Format, _one_of("--input-format", name, get_args(Format)))


def _split(values: Sequence[str]) -> list[str]:
    return re.findall(r"[^,\s]+", ",".join(values).lower().replace("-", "_"))


def _one_of(option: str, value: str, allowed: Collection[str]) -> str:
    if value not in allowed:
        raise BadInput(f"{option} has no {value!r}; choose from {', '.join(allowed)}")
    return value
