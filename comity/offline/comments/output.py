"""The three forms of output. Each gives a function that writes a row at once."""

import json
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TextIO

from rich.console import Console
from rich.text import Text

from comity.api.detectors import DETECTORS, FLAGGING_LABELS
from comity.offline.comments.rows import Row
from comity.offline.files import CsvWriter, printable

Write = Callable[[Row], object]
_EXCERPT_OFF_TERMINAL = 100


def writer(
    form: str, stream: TextIO, detectors: Sequence[str], columns: Sequence[str], count: int
) -> Write:
    """For `count` rows with the input's `columns`, as `csv`, `jsonl` or a `table`."""
    if form == "csv":
        return _csv_rows(stream, detectors, columns)
    return _table(stream, detectors, count) if form == "table" else partial(_json_line, stream)


def _json_line(stream: TextIO, row: Row) -> None:
    """The input's fields and the whole result."""
    fields, result = row.record.fields, dict(row.result)
    if row.error:
        result["error"] = {"code": row.error.code, "message": row.error.message}
    elif "language" in fields:
        result["detected_language"] = result.pop("language")
    names = _output_names(fields, {*result, "error"})
    # Escaping all but ASCII also escapes whatever a terminal would obey.
    stream.write(json.dumps({names[name]: fields[name] for name in fields} | result) + "\n")


def _csv_rows(stream: TextIO, detectors: Sequence[str], columns: Sequence[str]) -> Write:
    """The input's columns, and each detector's label and score."""
    parts = [(name, part) for name in detectors for part in ("label", "score", "kind")]
    parts = [(name, part) for name, part in parts if part != "kind" or name == "incivility"]
    overall = ["flagged", "severity", "assessed"] if "incivility" in detectors else ["assessed"]
    language = "detected_language" if "language" in columns else "language"
    own = [*map("_".join, parts), *overall, "warnings", "error", "models", language]
    names = _output_names(columns, own)
    table = CsvWriter(stream, [*names.values(), *own])

    def write(row: Row) -> None:
        cells = {names.get(name, name): value for name, value in row.record.cells.items()}
        if row.error:
            return table.write(cells | {"error": row.error.message})
        result = row.result
        cells |= {f"{name}_{part}": result[name].get(part) for name, part in parts}
        cells |= {f"{name}_label": "not assessed" for name in detectors if not result["assessed"]}
        cells |= {name: result[name] for name in overall} | {language: result["language"]}
        models = " ".join(dict.fromkeys(",".join(result["models"].values()).split(",")))
        return table.write(cells | {"warnings": " ".join(result["warnings"]), "models": models})

    return write


def _table(stream: TextIO, detectors: Sequence[str], count: int) -> Write:
    """For `count` rows. The columns' widths are known in advance, so no row is held back."""
    console, digits = Console(file=stream, soft_wrap=True), len(str(count))
    widths = {n: max(len(DETECTORS[n].positive), len(DETECTORS[n].negative)) for n in detectors}
    graded = "flagged  severity  " * ("incivility" in detectors)
    titles = graded + "".join(f"{name:<{width + 7}}" for name, width in widths.items())
    console.print(Text(f"{'#':>{digits}}  {titles}text", "bold"))
    room = max(console.width - digits - len(titles) - 3, 20)
    room = room if stream.isatty() else _EXCERPT_OFF_TERMINAL
    numbers = iter(range(1, count + 1))

    def write(row: Row) -> None:
        line, result = Text(f"{next(numbers, ''):>{digits}}  "), row.result
        if row.error:
            console.print(line.append(f"not scored: {printable(row.error.message)}", "yellow"))
            return
        if not result["assessed"]:
            line.append(f"{'not assessed':<{len(titles)}}", "yellow")
        elif graded:
            answer, style = ("yes", "bold red") if result["flagged"] else ("no", "")
            line.append(f"{answer:<9}{result['severity']:<10.1f}", style)
        for name, verdict in row.verdicts.items() if result["assessed"] else ():
            style = "bold red" if verdict["label"] == FLAGGING_LABELS.get(name) else ""
            line.append(f"{verdict['label']:<{widths[name]}} {verdict['score']:.2f}  ", style)
        excerpt = Text(printable(_from_the_worst(row, room).strip()[: 4 * room]))
        excerpt.truncate(room, overflow="ellipsis")
        console.print(line + excerpt)
        if warnings := printable(", ".join(result["warnings"])):
            console.print(Text(f"{'':{digits}}  warning: {warnings}", "dim"))

    return write


def _from_the_worst(row: Row, room: int) -> str:
    """The title and the text, or the text from its worst sentence on if that would be cut off."""
    whole = " — ".join(filter(None, (row.title, row.text.strip())))
    sentences = row.result.get("incivility", {}).get("sentences", ())
    uncivil = sorted((s for s in sentences if s["label"] == "uncivil"), key=lambda s: -s["score"])
    marked = (
        uncivil or row.result.get("toxicity", {}).get("spans") or row.result.get("quoted_spans")
    )
    if marked and len(row.title) + marked[0]["end"] + 3 > room and len(whole) > room:
        return "…" * bool(marked[0]["start"]) + row.text[marked[0]["start"] :]
    return whole


def _output_names(names: Collection[str], reserved: Collection[str]) -> dict[str, str]:
    """A name in the output for each input column: its own, unless the results use that."""
    renamed = {name: name for name in names}
    for name in renamed.keys() & reserved:
        while renamed[name] in names:
            renamed[name] = f"input_{renamed[name]}"
    return renamed
