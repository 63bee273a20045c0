"""One run of the command: read, score, write, and sum up."""

import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from comity.api.detectors import DETECTORS, Sensitivity
from comity.api.languages import UNSUPPORTED
from comity.cli.commands.analyze import choices
from comity.cli.commands.analyze.formats import open_writer, verdicts
from comity.cli.commands.analyze.scoring import Row, Score, score_rows
from comity.cli.running import EXIT_BAD_INPUT, EXIT_FLAGGED
from comity.errors import BadInput
from comity.offline.files import Record, Table, open_output, open_source, open_table, printable
from comity.offline.files.records import well_formed

_MAX_LISTED_ERRORS = 10
_NOTHING_GIVEN = 'give a text, as in comity analyze "Looks good", or a file with --input'


@dataclass(frozen=True)
class InputOptions:
    """Where the texts come from."""

    texts: Sequence[str]
    path: str | None
    column: str | None
    sheet: str | None
    header: bool | None
    encoding: str | None
    input_format: str | None


@dataclass(frozen=True)
class ScoringOptions:
    """What scores them: the service at `url`, or else models in this process."""

    detectors: Sequence[str]
    thresholds: dict[str, float]
    sensitivity: Sensitivity | None
    language: str | None
    models: Path | None
    multilingual: bool
    device: str
    threads: int | None
    url: str | None
    api_key: str | None


class _Input(NamedTuple):
    rows: Iterator[Row]
    size: int
    columns: Sequence[str]


def run(
    reading: InputOptions,
    scoring: ScoringOptions,
    output: str | None,
    output_format: str,
    failing: Sequence[str],
) -> int:
    """Do the job and give the exit code."""
    path = _input_path(reading)
    summary = _Summary()
    with ExitStack() as stack:
        stack.enter_context(_exit_on_sigterm())
        stream = stack.enter_context(open_output(output, [path] if path else []))
        given = _from_file(path, reading, stack) if path else _from_arguments(reading.texts)
        score = _scorer(scoring, stack)
        # A missing model, a wrong key or a wrong URL shows here, before anything is written.
        score([])
        writer = open_writer(output_format, stream, scoring.detectors, given.columns, given.size)
        bar = stack.enter_context(_progress_bar(shown=bool(path)))
        task = bar.add_task("Scoring", total=given.size)
        for batch in score_rows(given.rows, score):
            if stream.isatty():
                bar.stop()
            for row in batch:
                writer.write(row)
                summary.add(row)
            stream.flush()
            bar.advance(task, len(batch))
            bar.start()
    if path or failing or summary.errors:
        summary.report(scoring.detectors, failing)
    if any(summary.labels[label] for label in failing):
        return EXIT_FLAGGED
    return EXIT_BAD_INPUT if summary.errors else 0


def _input_path(reading: InputOptions) -> str | None:
    if reading.texts and reading.path is not None:
        raise BadInput("give texts or --input, not both")
    if reading.path == "":
        raise BadInput("--input is empty; give a file, or - for standard input")
    if reading.texts and list(reading.texts) != ["-"]:
        for text in filter(os.path.isfile, reading.texts):
            _say(f"note: {text!r} was scored as a text; to read that file, use --input")
        return None
    if not (reading.path or reading.texts) and (sys.stdin is None or sys.stdin.isatty()):
        raise BadInput(_NOTHING_GIVEN)
    return reading.path or "-"


def _from_arguments(texts: Sequence[str]) -> _Input:
    # Under an ASCII locale, arguments in UTF-8 arrive undecoded.
    texts = [well_formed(os.fsencode(text).decode(errors="replace")) for text in texts]
    rows = (Row(Record(f"text {n}", {"text": text}), text) for n, text in enumerate(texts, 1))
    return _Input(rows, len(texts), ["text"])


def _from_file(path: str, reading: InputOptions, stack: ExitStack) -> _Input:
    stated = choices.input_format(reading.input_format)
    source = stack.enter_context(open_source(path, reading.encoding, input_format=stated))
    if not (reading.path or reading.texts or source.binary().peek(1)):
        raise BadInput(_NOTHING_GIVEN)
    table = stack.enter_context(
        open_table(source, reading.column, sheet=reading.sheet, header=reading.header)
    )
    return _Input(map(partial(_row, table), table), len(table), table.columns)


def _row(table: Table, record: Record) -> Row:
    if problem := table.problem(record):
        return Row(record, error=BadInput(f"{record.place}: {problem}", code="unreadable_row"))
    return Row(record, table.text(record))


def _scorer(scoring: ScoringOptions, stack: ExitStack) -> Score:
    asked: dict[str, Any] = {
        "detectors": scoring.detectors,
        "thresholds": scoring.thresholds,
        "sensitivity": scoring.sensitivity,
        "language": scoring.language,
    }
    if scoring.url is not None:
        from comity.client import Client

        client = stack.enter_context(Client(scoring.url, api_key=scoring.api_key))
        return partial(client.analyze, **asked)

    from comity.detectors.analyzer import Analyzer
    from comity.inference.model import Device

    models = scoring.models or os.environ.get("COMITY_MODELS") or None
    device = cast(Device, scoring.device.strip().lower())
    analyzer = Analyzer(
        models, device=device, threads=scoring.threads, multilingual=scoring.multilingual
    )
    return partial(analyzer.analyze, **asked)


def _progress_bar(*, shown: bool) -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """So that a cancelled CI job leaves no partial output file behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _Summary:
    def __init__(self) -> None:
        self.labels: Counter[str] = Counter()
        self.errors = 0
        self._scored = 0
        self._unread = 0
        self._first_errors: list[str] = []

    def add(self, row: Row) -> None:
        if row.error:
            self.errors += 1
            if self.errors <= _MAX_LISTED_ERRORS:
                self._first_errors.append(row.error.message)
        else:
            self._scored += 1
            self._unread += bool(row.result and UNSUPPORTED in row.result["warnings"])
            given = ((name, verdict["label"]) for name, verdict in verdicts(row).items())
            self.labels.update(pair[1] for pair in given if choices.counts_as_label(*pair))

    def report(self, detectors: Sequence[str], failing: Sequence[str]) -> None:
        for message in self._first_errors:
            _say(f"error: {message}")
        positives = ((name, DETECTORS[name].positive) for name in detectors)
        counted = [pair[1] for pair in positives if choices.counts_as_label(*pair)]
        labels = dict.fromkeys([*counted, *failing])
        counts = ", ".join(f"{self.labels[label]:,} {label}" for label in labels)
        unscored = f"; {self.errors:,} not scored" if self.errors else ""
        unread = f"; {self._unread:,} in an unsupported language, not read" if self._unread else ""
        _say(f"{self._scored:,} scored: {counts}{unread}{unscored}")


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)
