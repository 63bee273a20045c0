"""The rows that `comity analyze` scores: a text, and the title or subject above it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from comity.api.detectors import DETECTORS
from comity.api.languages import PARTLY_UNSUPPORTED, UNSUPPORTED
from comity.api.texts import Analysis, worst_first
from comity.detectors.merging import merge_results
from comity.errors import BadInput, ComityError
from comity.offline.files import Record, Table
from comity.offline.files.columns import THREAD, TITLE
from comity.offline.files.mail import REPLY_PREFIX, topic_of
from comity.offline.files.records import as_text

# Read backwards, so that a label which two detectors share means the first of them.
LABELS = {
    label: name
    for name, detector in reversed(DETECTORS.items())
    for label in (detector.positive, detector.negative)
}
"""The detector behind each label that `--fail-on` takes."""


@dataclass
class Row:
    """A record to score. Once scored it has a `result` or an `error`."""

    record: Record
    text: str = ""
    title: str = ""
    error: ComityError | None = None
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def verdicts(self) -> dict[str, dict[str, Any]]:
        """Each detector's part of the result."""
        return {name: self.result[name] for name in DETECTORS if name in self.result}

    @property
    def findings(self) -> set[str]:
        """What the summary counts: the labels of a text that was read, `flagged`, and warnings."""
        found = {*self.result["warnings"], *["flagged"] * self.result.get("flagged", False)}
        if found & {UNSUPPORTED, PARTLY_UNSUPPORTED}:
            found.add("unread")
        if not self.result["assessed"]:
            return found | {"not assessed"}
        labels = ((name, verdict["label"]) for name, verdict in self.verdicts.items())
        return found | {label for name, label in labels if LABELS[label] == name}

    @property
    def batch_share(self) -> float:
        """256 rows let the models group texts of like length, and keep the progress bar moving."""
        characters = sum(len(cell) for cell in self.record.cells.values() if isinstance(cell, str))
        return max(1 / 256, characters / (1 << 19))


def rows_of(table: Table, *, titles: bool) -> Iterator[Row]:
    """A title is read with its row, unless a reply or a later row of its thread only repeats it."""
    beside = table.column[: table.column.rfind(".") + 1]
    # The `issue.title` of a comment's event is not the commenter's.
    names = {column: column.removeprefix(beside) for column in table.columns if titles}
    columns = [column for column, name in names.items() if "." not in name and TITLE.rank(name)]
    threads = THREAD.best(table.columns)
    seen: set[int] = set()
    for record in table:
        if problem := table.problem(record):
            yield Row(record, error=BadInput(f"{record.place}: {problem}", code="unreadable_row"))
            continue
        text = table.text(record)
        cells = (table.text(record, c) for c in columns if not table.problem(record, c))
        title = "\n\n".join(c for c in cells if c != text.partition("\n")[0]).strip()
        thread = "".join(as_text(record.cells.get(name)) for name in threads)
        if title:
            topic = hash((thread, topic_of(title)))
            title = "" if topic in seen and (thread or REPLY_PREFIX.match(title)) else title
            seen.add(topic)
        yield Row(record, text, title)


def score_rows(rows: Sequence[Row], analyze: Callable[[list[str]], Analysis]) -> list[Row]:
    """The rows with their results. A title counts for its row, and has a `title_result` too."""
    readable = [row for row in rows if not row.error]
    answer = analyze([row.text for row in readable] + [r.title for r in readable if r.title])
    bodies, titles = iter(answer["results"]), iter(answer["results"][len(readable) :])
    scored = []
    for row in rows:
        result: dict[str, Any] = {} if row.error else {**next(bodies)}
        if row.title:
            title = next(titles)
            # A harmless title says nothing about a text that could not be read.
            if UNSUPPORTED not in result["warnings"] or worst_first(title)[0]:
                result = {**merge_results([result, _without_offsets(title)])}
            result["title_result"] = title
        scored.append(replace(row, result=result and result | {"models": answer["models"]}))
    return scored


def _without_offsets(result: Any) -> Any:
    """A row's offsets are all into its text."""
    if not isinstance(result, dict):
        return result
    offsets = ("sentences", "spans", "quoted_spans")
    return {key: [] if key in offsets else _without_offsets(v) for key, v in result.items()}
