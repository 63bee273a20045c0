"""Reading threads from whatever a user names: files of any supported kind, or GitHub."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import exists
from pathlib import Path
from typing import Any

from comity.errors import BadInput, ComityError
from comity.offline.files import Mail, Source, open_source, open_table, read_json_values, read_mail
from comity.offline.threads.sources.discussion import Discussion, ThreadCollector
from comity.offline.threads.sources.fetching import Reference, fetch
from comity.offline.threads.sources.github import CONTAINERS, GitHubReader, thread_name
from comity.offline.threads.sources.mail import read_mail_threads
from comity.offline.threads.sources.rows import THREAD, is_own_json, read_own_json, read_table

_FILE_SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".xls"),
    *(".mbox", ".mbx", ".eml", ".gz", ".zip"),
)


@dataclass(frozen=True)
class FileOptions:
    """The options that describe the files. What is None is detected."""

    column: str | None = None
    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    day_first: bool | None = None


_NO_OPTIONS = FileOptions()


def read_threads(
    sources: Sequence[str],
    files: FileOptions = _NO_OPTIONS,
    *,
    limit: int = 30,
    pulls_only: bool = False,
    on_failure: Callable[[ComityError], None] | None = None,
) -> list[Discussion]:
    """The threads of all sources. A thread of GitHub or of mail may be spread over several files.

    Without `on_failure`, a thread that GitHub fails to give is an error.
    """
    collector = ThreadCollector()
    mails: list[tuple[str, Mail]] = []
    for name in dict.fromkeys(sources):
        if reference := _on_github(name):
            fetch(reference, collector, limit, pulls_only, on_failure)
            continue
        with open_source(name, files.encoding) as source:
            if source.format == "mbox":
                found = enumerate(read_mail(source), 1)
                mails += [(f"{source.name}, mail {number}", mail) for number, mail in found]
            else:
                _read_file(source, collector, files)
    read_mail_threads(mails, collector)
    return collector.finish()


def _on_github(name: str) -> Reference | None:
    """A mistyped `exports/issues.json` is a missing file; its name is not sent to GitHub."""
    if exists(name) or (Path(name).suffix.lower() in _FILE_SUFFIXES and "://" not in name):
        return None
    return Reference.parse(name)


def _read_file(source: Source, collector: ThreadCollector, files: FileOptions) -> None:
    if source.format == "json" and files.column is None:
        values = list(read_json_values(source))
        if any(map(is_own_json, values)):
            return read_own_json(values, collector, source.name, files.day_first)
        if any(map(_is_from_github, values)):
            reader = GitHubReader(collector, source.name)
            reader.read(values)
            if not reader.messages:
                raise BadInput(f"{source.name} holds no title or body; export those fields too")
            return None
    with open_table(source, files.column, sheet=files.sheet, header=files.header) as table:
        return read_table(table, collector, files.day_first)


def _is_from_github(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "body" in value or "title" in value:
        return bool(thread_name(value)) or not (THREAD.best(value) or "text" in value)
    return any(isinstance(value.get(name), dict | list) for name in CONTAINERS)
