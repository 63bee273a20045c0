"""Reading threads from whatever a user names: files of any supported kind, or GitHub."""

from collections.abc import Callable, Sequence
from os.path import exists
from pathlib import Path
from typing import Any

from comity.errors import BadInput, ComityError
from comity.files import Source, open_source, open_table, read_json_values, read_mail
from comity.threads.sources.discussion import Discussion, Drafts
from comity.threads.sources.fetching import Reference, fetch
from comity.threads.sources.github import CONTAINERS, GitHubReader, thread_name
from comity.threads.sources.mail import read_mail_threads
from comity.threads.sources.rows import THREAD, is_own_json, read_own_json, read_table

_FILE_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".mbox", ".eml", ".gz")


def read_threads(
    sources: Sequence[str],
    *,
    column: str | None = None,
    limit: int = 30,
    pulls_only: bool = False,
    on_failure: Callable[[ComityError], None] | None = None,
) -> list[Discussion]:
    """The threads of all sources. A GitHub thread's parts may be spread over several files.

    Without `on_failure`, a thread that GitHub fails to give is an error.
    """
    drafts = Drafts()
    for name in dict.fromkeys(sources):
        if reference := _on_github(name):
            fetch(reference, drafts, limit, pulls_only, on_failure)
        else:
            with open_source(name) as source:
                _read_file(source, drafts, column)
    return drafts.finish()


def _on_github(name: str) -> Reference | None:
    """A mistyped `exports/issues.json` is a missing file; its name is not sent to GitHub."""
    if exists(name) or (Path(name).suffix.lower() in _FILE_SUFFIXES and "://" not in name):
        return None
    return Reference.parse(name)


def _read_file(source: Source, drafts: Drafts, column: str | None) -> None:
    if source.format == "mbox":
        return read_mail_threads(read_mail(source), drafts, source.name)
    if source.format == "json" and column is None:
        values = list(read_json_values(source))
        if any(map(is_own_json, values)):
            return read_own_json(values, drafts, source.name)
        if any(map(_is_from_github, values)):
            reader = GitHubReader(drafts, source.name)
            reader.read(values)
            if not reader.messages:
                raise BadInput(f"{source.name} holds no title or body; export those fields too")
            return None
    with open_table(source, column) as table:
        return read_table(table, drafts)


def _is_from_github(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "body" in value or "title" in value:
        return bool(thread_name(value)) or not (THREAD.best(value) or "text" in value)
    return any(isinstance(value.get(name), dict | list) for name in CONTAINERS)
