"""Printing assessed threads as a table, JSON Lines or CSV."""

import json
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from comity.offline.files import CsvWriter, printable
from comity.offline.threads.attention import TROUBLES, Assessed, most_troubled_first
from comity.threads.answers import VERDICTS

_WIDTH_IN_A_FILE = 140
_TITLE_LENGTH = 60


def write_results(threads: Sequence[Assessed], stream: TextIO, form: str) -> None:
    """The table puts the most troubled thread first; `csv` and `jsonl` keep the input's order."""
    for thread, result in threads:
        result["warnings"] += ["partial_thread"] * thread.partial
    if form == "table":
        _write_table(threads, stream)
    elif form == "csv":
        _write_csv(threads, stream)
    else:
        stream.writelines(json.dumps(result) + "\n" for _, result in threads)


def _write_table(threads: Sequence[Assessed], stream: TextIO) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Thread", overflow="fold")
    for name in ("flagged", "severity", *VERDICTS):
        table.add_column(name.capitalize(), justify="right", no_wrap=True)
    for each in most_troubled_first(threads):
        title = Text(printable(each.thread.heading[: 4 * _TITLE_LENGTH]))
        title.truncate(_TITLE_LENGTH, overflow="ellipsis")
        heading = Text(f"{printable(each.thread.id)} ") + title
        warnings = ["partial_thread"] * each.thread.partial
        warnings += [f"{w} in {n} of {len(each.posts)}" for w, n in each.message_warnings.items()]
        if warnings:
            heading.append(f"\n  warning: {printable(', '.join(warnings))}", "dim")
        cells = [Text(f"{each.flagged} of {each.messages}", "red" if each.flagged else "")]
        cells.append(Text(f"{each.result['severity']:.1f}"))
        for name, verdict in each.verdicts.items():
            label = verdict["label"]
            word = label if name == "escalation" else "yes" if label == name else "no"
            cells.append(Text(f"{word} {verdict['score']:.2f}", "red" if label in TROUBLES else ""))
        table.add_row(heading, *(cells if each.verdicts else [Text("not assessed", "yellow")]))
    if not threads:
        table.add_row("No thread was found", "not assessed")
    Console(file=stream, width=None if stream.isatty() else _WIDTH_IN_A_FILE).print(table)


def _write_csv(threads: Sequence[Assessed], stream: TextIO) -> None:
    parts = [(name, part) for name in VERDICTS for part in ("label", "score")]
    columns = ["id", "title", "url", "messages", "flagged", *map("_".join, parts), "warnings"]
    writer = CsvWriter(stream, [*columns, "severity", "assessed"])
    for each in threads:
        thread, result = each
        row = result | {"title": thread.heading, "url": thread.url}
        row |= {f"{name}_{part}": result[name][part] for name, part in parts}
        row |= {f"{name}_label": "not assessed" for name in VERDICTS if not result["assessed"]}
        row["warnings"] = " ".join(dict.fromkeys([*result["warnings"], *each.message_warnings]))
        writer.write(row | {"messages": each.messages, "flagged": each.flagged})
