"""Printing assessed threads as a table, JSON Lines or CSV."""

import json
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from comity.offline.files import CsvWriter, printable
from comity.offline.threads.attention import PARTIAL, TROUBLES, Assessed, most_troubled_first
from comity.threads.answers import VERDICTS

_WIDTH_IN_A_FILE = 140
_TITLE_LENGTH = 60


def write_results(threads: Sequence[Assessed], stream: TextIO, form: str) -> None:
    """The table puts the most troubled thread first; `csv` and `jsonl` keep the input's order."""
    if form == "table":
        _write_table(threads, stream)
    elif form == "csv":
        _write_csv(threads, stream)
    else:
        stream.writelines(json.dumps(assessed.result) + "\n" for assessed in threads)


def _write_table(threads: Sequence[Assessed], stream: TextIO) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Thread", overflow="fold")
    table.add_column("Flagged", justify="right", no_wrap=True)
    for name in VERDICTS:
        table.add_column(name.capitalize(), justify="right", no_wrap=True)
    for assessed in most_troubled_first(threads):
        title = assessed.thread.title
        title = title if len(title) <= _TITLE_LENGTH else f"{title[: _TITLE_LENGTH - 1]}…"
        cells = []
        for name, verdict in assessed.verdicts.items():
            label = verdict["label"]
            word = label if name == "escalation" else "yes" if label == name else "no"
            cells.append(Text(f"{word} {verdict['score']:.2f}", "red" if label in TROUBLES else ""))
        heading = Text(printable(f"{assessed.thread.id} {title}".strip()))
        warnings = [PARTIAL] if assessed.thread.partial else []
        for warning, count in assessed.message_warnings.items():
            warnings.append(f"{warning} in {count} of {assessed.messages}")
        if warnings:
            heading.append(f"\n  warning: {printable(', '.join(warnings))}", "dim")
        table.add_row(
            heading,
            f"{assessed.flagged} of {assessed.messages}",
            *cells,
        )
    Console(file=stream, width=None if stream.isatty() else _WIDTH_IN_A_FILE).print(table)


def _write_csv(threads: Sequence[Assessed], stream: TextIO) -> None:
    verdict_columns = [f"{name}_{part}" for name in VERDICTS for part in ("label", "score")]
    columns = ["id", "title", "url", "messages", "flagged", *verdict_columns, "warnings"]
    writer = CsvWriter(stream, columns)
    for assessed in threads:
        verdicts = assessed.verdicts.items()
        writer.write(
            assessed.thread.model_dump(include={"id", "title", "url"})
            | {"messages": assessed.messages, "flagged": assessed.flagged}
            | {f"{name}_{part}": value for name, v in verdicts for part, value in v.items()}
            | {"warnings": " ".join(_all_warnings(assessed))}
        )


def _all_warnings(assessed: Assessed) -> list[str]:
    return list(dict.fromkeys([*assessed.result["warnings"], *assessed.message_warnings]))
