"""The three forms of output. Each writes a row as soon as it has it."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol, TextIO, cast

from rich.console import Console
from rich.text import Text

from comity.api.detectors import DETECTORS, FLAGGING_LABELS
from comity.cli.commands.analyze.scoring import Row
from comity.offline.files import CsvWriter, printable

_EXCERPT_OFF_TERMINAL = 100


class Writer(Protocol):
    """Takes the rows in order."""

    def write(self, row: Row) -> None: ...


def open_writer(
    name: str, stream: TextIO, detectors: Sequence[str], columns: Sequence[str], count: int
) -> Writer:
    """The writer of a format, for `count` rows that have these input columns."""
    if name == "jsonl":
        return _JsonLines(stream, detectors)
    return _Csv(stream, detectors, columns) if name == "csv" else _Table(stream, detectors, count)


def verdicts(row: Row) -> dict[str, Mapping[str, Any]]:
    """Each detector's part of a row's result."""
    result = cast(Mapping[str, Any], row.result or {})
    return {name: result[name] for name in DETECTORS if name in result}


def _output_names(names: Collection[str], reserved: Collection[str]) -> dict[str, str]:
    """A name in the output for each input column: its own, unless the results use that."""
    renamed = {name: name for name in names}
    for name in renamed.keys() & reserved:
        while renamed[name] in names:
            renamed[name] = f"input_{renamed[name]}"
    return renamed


class _JsonLines:
    def __init__(self, stream: TextIO, detectors: Sequence[str]) -> None:
        self._stream = stream
        self._reserved = {*detectors, "warnings", "models", "error"}

    def write(self, row: Row) -> None:
        names = _output_names(row.record.fields, self._reserved)
        line = {names[name]: value for name, value in row.record.fields.items()}
        if row.error:
            line["error"] = {"code": row.error.code, "message": row.error.message}
        else:
            line |= {**(row.result or {}), "models": row.models}
            if "language" in names and "language" in (row.result or {}):
                # Earlier releases passed an input's `language` through, so it keeps that name.
                line["detected_language"] = line["language"]
                line["language"] = row.record.fields["language"]
        # Escaping all but ASCII also escapes whatever a terminal would obey.
        self._stream.write(json.dumps(line) + "\n")


class _Csv:
    def __init__(self, stream: TextIO, detectors: Sequence[str], columns: Sequence[str]) -> None:
        own = [
            f"{name}_{part}"
            for name in detectors
            for part in ("label", "score", "kind")
            if part != "kind" or name == "incivility"
        ]
        self._language = "detected_language" if "language" in columns else "language"
        own += ["warnings", "error", "models", self._language]
        self._names = _output_names(columns, own)
        self._writer = CsvWriter(stream, [*self._names.values(), *own])

    def write(self, row: Row) -> None:
        cells = {self._names.get(name, name): value for name, value in row.record.cells.items()}
        for name, verdict in verdicts(row).items():
            parts = verdict.keys() & {"label", "score", "kind"}
            cells |= {f"{name}_{part}": verdict[part] for part in parts}
        cells["warnings"] = " ".join(row.result["warnings"]) if row.result else ""
        cells[self._language] = row.result.get("language", "") if row.result else ""
        cells["error"] = row.error.message if row.error else ""
        cells["models"] = " ".join(dict.fromkeys(",".join(row.models.values()).split(",")))
        self._writer.write(cells)


class _Table:
    """Its columns' widths are known in advance, so no row is held back to measure them."""

    def __init__(self, stream: TextIO, detectors: Sequence[str], count: int) -> None:
        self._console = Console(file=stream, soft_wrap=True)
        self._number = 0
        self._number_width = len(str(count))
        self._label_widths = {
            name: max(len(DETECTORS[name].positive), len(DETECTORS[name].negative))
            for name in detectors
        }
        titles = [f"{name:<{width + 5}}" for name, width in self._label_widths.items()]
        start = "  ".join([f"{'#':>{self._number_width}}", *titles, ""])
        self._indent = len(start)
        self._excerpt_width = (
            max(self._console.width - self._indent - 1, 20)
            if stream.isatty()
            else _EXCERPT_OFF_TERMINAL
        )
        self._console.print(Text(f"{start}text", "bold"))

    def write(self, row: Row) -> None:
        self._number += 1
        line = Text(f"{self._number:>{self._number_width}}  ")
        if row.error:
            line.append(f"not scored: {printable(row.error.message)}", "yellow")
            self._console.print(line)
            return
        for name, verdict in verdicts(row).items():
            line.append(
                f"{verdict['label']:<{self._label_widths[name]}} {verdict['score']:.2f}  ",
                "bold red" if verdict["label"] in FLAGGING_LABELS.values() else "",
            )
        excerpt = Text(printable(row.text.strip()[: 4 * self._excerpt_width]))
        excerpt.truncate(self._excerpt_width, overflow="ellipsis")
        self._console.print(line + excerpt)
        if row.result and row.result["warnings"]:
            warnings = printable(", ".join(row.result["warnings"]))
            self._console.print(Text(f"{'':{self._number_width}}  warning: {warnings}", "dim"))
