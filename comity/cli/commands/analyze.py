"""`comity analyze`."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from comity.api.detectors import DEFAULT_DETECTORS, DETECTORS, THRESHOLD_NAMES
from comity.cli import options
from comity.cli.running import EXIT_BAD_INPUT, EXIT_FLAGGED
from comity.errors import BadInput, ComityError, InferenceFailed

_Format = Literal["csv", "xlsx", "json", "mbox", "text", "document"]
_NOTHING_GIVEN = 'give a text, as in comity analyze "Looks good", or a file with --input'
_DEFAULT_DETECTORS = ",".join(DEFAULT_DETECTORS)
_MAX_LISTED_ERRORS = 10


def analyze(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Comments.")] = None,
    path: Annotated[
        str | None,
        Option("--input", "-i", metavar="FILE", help="A table, JSON, text or mbox; - for stdin."),
    ] = None,
    output: options.Output = None,
    output_format: options.OutputFormat = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="LABELS", help="Exit with 1 if a text has one, as in flagged or toxic."),
    ] = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
    input_format: Annotated[_Format | None, options.reading(help="Detected by default.")] = None,
    include_private: options.IncludePrivate = False,
    detectors: Annotated[
        list[str] | None,
        options.scoring(help=f"Of {', '.join(DETECTORS)}.", show_default=_DEFAULT_DETECTORS),
    ] = None,
    thresholds: options.Thresholds = None,
    sensitivity: options.Sensitivity = None,
    language: options.Language = None,
    models: options.Models = None,
    multilingual: options.Multilingual = True,
    device: options.Device = "auto",
    threads: options.Threads = None,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Score comments or a file of them. No server is needed.

    Exit codes: 1 for a --fail-on label, 2 for bad input or an unread text, 3 for other failures.
    """
    from comity.cli import choices, scoring
    from comity.offline.comments import output as forms
    from comity.offline.comments.rows import Row, rows_of, score_rows
    from comity.offline.files import TEXT, Record, open_output, open_source, open_table

    failing, wanted = _labels_and_detectors(fail_on, detectors)
    form = choices.output_format(output_format, output)
    asked: dict[str, Any] = {"detectors": wanted, "sensitivity": sensitivity, "language": language}
    asked["thresholds"] = choices.thresholds(thresholds, THRESHOLD_NAMES)
    file = _input_file(texts or [], path)
    counts: Counter[str] = Counter()
    errors: list[str] = []
    with scoring.job() as stack:
        inputs = [file] if file else []
        stream = stack.enter_context(open_output(output, inputs, private=include_private))
        if file:
            opened = open_source(file, encoding, input_format=input_format, private=include_private)
            source = stack.enter_context(opened)
            if source.is_blank and not (path or texts):
                raise BadInput(_NOTHING_GIVEN)
            table = stack.enter_context(open_table(source, column, sheet=sheet, header=header))
            if failing and not len(table) and (source.is_blank or source.left_out):
                raise BadInput(f"{source.name} holds no text to read, so nothing was assessed")
            rows = rows_of(table, titles=column is None or TEXT.rank(column) > 0)
            size, columns = len(table), table.columns
        else:
            # Under an ASCII locale, arguments in UTF-8 arrive undecoded.
            given = [os.fsencode(text).decode(errors="replace") for text in texts or ()]
            rows = (Row(Record(f"text {n}", {"text": t}), t) for n, t in enumerate(given, 1))
            size, columns = len(given), ["text"]
        local = {"device": device, "threads": threads, "multilingual": multilingual}
        score = partial(scoring.open_scorer(stack, url, api_key, models, **local).analyze, **asked)
        # A missing model, a wrong key or a wrong URL shows here, before anything is written.
        score([])
        write = forms.writer(form, stream, wanted, columns, size)
        work = partial(score_rows, analyze=score)
        # On a terminal, the rows themselves show the progress.
        bar = stack.enter_context(scoring.progress_bar(wanted=bool(file) and not stream.isatty()))
        answers = scoring.in_batches(rows, lambda row: row.batch_share, work)
        for row, answer in bar.track(answers, size, description="Scoring"):
            if isinstance(answer, InferenceFailed):
                score(["Thanks."])  # If the plainest text fails too, the row is not at fault.
            if isinstance(answer, ComityError):
                reason = f"{row.record.place}: {answer.message.replace('texts[0]', 'its text')}"
                answer = Row(row.record, error=ComityError(reason, code=answer.code))
            write(answer)
            stream.flush()
            counts.update(["not scored"] if answer.error else ["scored", *answer.findings])
            if answer.error and len(errors) < _MAX_LISTED_ERRORS:
                errors.append(f"error: {answer.error.message}")
    if file or failing or errors:
        _say(*errors, _summary(counts, wanted, failing))
    if any(counts[label] for label in failing):
        raise typer.Exit(EXIT_FLAGGED)
    raise typer.Exit(EXIT_BAD_INPUT if errors or (failing and counts["unread"]) else 0)


def _labels_and_detectors(
    fail_on: list[str] | None, detectors: list[str] | None
) -> tuple[list[str], list[str]]:
    """The labels of `--fail-on`, and the detectors that were named or that those labels need."""
    from comity.cli.choices import names
    from comity.offline.comments.rows import LABELS

    needs = dict.fromkeys(("flagged", "quoted_abuse"), ("incivility", "toxicity"))
    # A detector's name stands for its first label.
    named = names("--fail-on", fail_on, dict.fromkeys([*needs, *LABELS, *LABELS.values()]))
    failing = [DETECTORS[name].positive if name in DETECTORS else name for name in named]
    wanted = set(names("--detectors", detectors, DETECTORS) or DEFAULT_DETECTORS)
    wanted.update(*(needs.get(label) or [LABELS[label]] for label in failing))
    return failing, [name for name in DETECTORS if name in wanted]


def _input_file(texts: Sequence[str], path: str | None) -> str | None:
    if texts and path is not None:
        raise BadInput("give texts or --input, not both")
    if path == "":
        raise BadInput("--input is empty; give a file, or - for standard input")
    if texts and list(texts) != ["-"]:
        for text in filter(os.path.isfile, texts):
            _say(f"note: {text!r} was scored as a text; to read that file, use --input")
        return None
    if not (path or texts) and (sys.stdin is None or sys.stdin.isatty()):
        raise BadInput(_NOTHING_GIVEN)
    return path or "-"


def _summary(counts: Counter[str], detectors: Sequence[str], failing: Sequence[str]) -> str:
    labels = ["flagged"] * ("incivility" in detectors)
    labels += [DETECTORS[name].positive for name in detectors if name != "civility_given_tone"]
    found = ", ".join(f"{counts[label]:,} {label}" for label in dict.fromkeys([*labels, *failing]))
    words = {"quoted_abuse": "with quoted abuse", "unread": "in an unsupported language, not read"}
    others = ("quoted_abuse", "not assessed", "unread", "not scored")
    rest = "".join(f"; {counts[key]:,} {words.get(key, key)}" for key in others if counts[key])
    return f"{counts['scored']:,} scored: {found}{rest}"


def _say(*lines: str) -> None:
    from comity.offline.files import printable

    print(*map(printable, lines), sep="\n", file=sys.stderr)
