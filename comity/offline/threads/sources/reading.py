"""Reading threads from whatever a user names: files of any supported kind, or GitHub."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import exists
from pathlib import Path
from typing import Any

from comity.errors import BadInput, ComityError
from comity.offline.files import Mail, Source, open_source, open_table, read_json_values, read_mail
from comity.offline.files.platforms import ThreadPart, describe_partial, read_platform
from comity.offline.files.records import flatten, prose_length
from comity.offline.threads.sources.discussion import Discussion, ThreadCollector
from comity.offline.threads.sources.fetching import Reference, fetch
from comity.offline.threads.sources.github import CONTAINERS, GitHubReader, thread_name
from comity.offline.threads.sources.mail import read_mail_threads
from comity.offline.threads.sources.platforms import read_platform_threads
from comity.offline.threads.sources.rows import THREAD, is_own_json, read_own_json, read_table

_FILE_SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx", ".xls"),
    *(".mbox", ".mbx", ".eml", ".gz", ".zip"),
)
_GITHUB_FIELDS = {"node_id", "number", "author.login", "user.login", "repo.name"}
_log = logging.getLogger(__name__)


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
    """The threads of all sources. A thread may be spread over several exports or mailboxes.

    Without `on_failure`, a thread that GitHub fails to give is an error.
    """
    collector = ThreadCollector()
    mails: list[tuple[str, Mail]] = []
    parts: list[tuple[str, ThreadPart]] = []
    for name in dict.fromkeys(sources):
        if reference := _on_github(name):
            fetch(reference, collector, limit, pulls_only, on_failure)
            continue
        with open_source(name, files.encoding) as source:
            if source.format == "mbox":
                found = enumerate(read_mail(source), 1)
                mails += [(f"{source.name}, mail {number}", mail) for number, mail in found]
                continue
            is_json = source.format == "json" and files.column is None
            values = list(read_json_values(source)) if is_json else []
            if (its_parts := _platform_parts(source, values)) is not None:
                parts += [(source.name, part) for part in its_parts]
            else:
                _read_file(source, values, collector, files)
    read_platform_threads(parts, collector)
    read_mail_threads(mails, collector)
    threads = collector.finish()
    if partial := [thread.id for thread in threads if thread.partial]:
        _log.warning("warning: %s", describe_partial(partial))
    return threads


def _on_github(name: str) -> Reference | None:
    """A mistyped `exports/issues.json` is a missing file; its name is not sent to GitHub."""
    if exists(name) or (Path(name).suffix.lower() in _FILE_SUFFIXES and "://" not in name):
        return None
    return Reference.parse(name)


def _platform_parts(source: Source, values: list[Any]) -> list[ThreadPart] | None:
    """None unless the values are from Gerrit, GitLab or Discourse."""
    # Gerrit answers `{}` for a change without inline comments.
    found = [[] if value == {} else read_platform(value) for value in values]
    if all(parts is None for parts in found) or (None in found and not any(found)):
        return None
    if None in found:
        raise source.unknown_layout()
    return [part for parts in found for part in parts or ()]


def _read_file(
    source: Source, values: list[Any], collector: ThreadCollector, files: FileOptions
) -> None:
    """`values` are those of a JSON file. Whatever has no known layout is tried as a table."""
    if any(map(is_own_json, values)):
        read_own_json(values, collector, source.name, files.day_first)
    elif not (any(map(_is_from_github, values)) and _read_github(source, values, collector)):
        with open_table(source, files.column, sheet=files.sheet, header=files.header) as table:
            read_table(table, collector, files.day_first)


def _read_github(source: Source, values: list[Any], collector: ThreadCollector) -> bool:
    """False if nothing was read, and the values may be rows in a wrapper such as `items`."""
    reader = GitHubReader(collector, source.name)
    reader.read(values)
    # Other platforms also have a `title` or `comments`, and keep the rest under other names.
    if 2 * reader.prose_length < prose_length(values) and not _has_github_fields(values):
        if reader.messages:
            raise source.unknown_layout()
        return False
    if not reader.messages:
        raise BadInput(
            f"{source.name} holds no title or body: its layout is unknown, or it is from GitHub "
            "and those fields were not exported"
        )
    return True


def _has_github_fields(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_has_github_fields, value))
    return isinstance(value, dict) and (
        bool(thread_name(value) or _GITHUB_FIELDS & flatten(value).keys())
        or any(_has_github_fields(value.get(name)) for name in CONTAINERS)
    )


def _is_from_github(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "body" in value or "title" in value:
        return bool(thread_name(value)) or not (THREAD.best(value) or "text" in value)
    return any(isinstance(value.get(name), dict | list) for name in CONTAINERS)
