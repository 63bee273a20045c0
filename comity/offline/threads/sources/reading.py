"""Reading threads from whatever a user names: files of any supported kind, or GitHub."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from os.path import exists
from typing import Any, NamedTuple

from comity.errors import BadInput, ComityError
from comity.offline.files import Mail, Source, open_source, open_table, read_json_values, read_mail
from comity.offline.files.columns import THREAD
from comity.offline.files.platforms import read_platform
from comity.offline.files.platforms.posts import ThreadPart, describe_partial
from comity.offline.files.records import flatten, prose_length
from comity.offline.threads.sources.discussion import Discussion, join
from comity.offline.threads.sources.fetching import Reference, fetch
from comity.offline.threads.sources.github import CONTAINERS, read_github, thread_name
from comity.offline.threads.sources.mail import mail_threads
from comity.offline.threads.sources.rows import is_own_json, read_own_json, read_table

_FILE_SUFFIX = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|txt|xlsx?|mbo?x|eml|gz|zip)$", re.I)
_GITHUB_FIELDS = {"node_id", "number", "author.login", "user.login"}
_log = logging.getLogger(__name__)


class FileOptions(NamedTuple):
    """The options that describe the files. What is None is detected."""

    column: str | None = None
    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    day_first: bool | None = None
    private: bool = False


def read_threads(
    sources: Sequence[str],
    files: FileOptions = FileOptions(),  # noqa: B008
    *,
    limit: int = 30,
    pulls_only: bool = False,
    on_failure: Callable[[ComityError], None] | None = None,
) -> list[Discussion]:
    """The threads of all sources. A thread may be spread over several exports or mailboxes.

    Without `on_failure`, a thread that GitHub fails to give is an error.
    """
    mails: list[tuple[Source, int, Mail]] = []
    parts: list[ThreadPart] = []
    for name in dict.fromkeys(sources):
        # A mistyped `exports/issues.json` is a missing file, and its name is not sent to GitHub.
        is_file = exists(name) or (_FILE_SUFFIX.search(name) and "://" not in name)
        if not is_file and (reference := Reference.parse(name)):
            parts += read_github(fetch(reference, limit, pulls_only, on_failure), name)
            continue
        with open_source(name, files.encoding, private=files.private) as source:
            if source.is_blank:
                source.note("it is empty, so it was not assessed")
            elif source.format == "mbox":
                mails += [(source, *numbered) for numbered in enumerate(read_mail(source), 1)]
            else:
                parts += [replace(part, source=source) for part in _read_file(source, files)]
    threads = join([*parts, *mail_threads(mails)])
    if partial := [thread.id for thread in threads if thread.partial]:
        _log.warning("warning: %s", describe_partial(partial))
    return threads


def _read_file(source: Source, files: FileOptions) -> list[ThreadPart]:
    """Whatever has no known layout is tried as a table."""
    is_json = source.format == "json" and files.column is None
    # Gerrit answers `{}` for a change without inline comments.
    values = [value for value in read_json_values(source) if value != {}] if is_json else []
    if any(found := list(map(read_platform, values))):
        if None in found:
            raise source.unknown_layout()
        return [part for parts in found for part in parts or ()]
    if is_json and None not in found:
        return []
    if any(map(is_own_json, values)):
        return list(read_own_json(values, source, files.day_first))
    if any(map(_may_be_from_github, values)) and (parts := _from_github(source, values)):
        return parts
    with open_table(source, files.column, sheet=files.sheet, header=files.header) as table:
        return read_table(table, files.day_first)


def _from_github(source: Source, values: list[Any]) -> list[ThreadPart]:
    """Nothing if the values may be rows in a wrapper such as `items`."""
    parts = read_github(values, source.name)
    posts = [post for part in parts for post in part.posts]
    read = prose_length([part.title for part in parts] + [post.text for post in posts])
    is_githubs = (thread_name(p.fields) or _GITHUB_FIELDS & flatten(p.fields).keys() for p in posts)
    # Other platforms also have a `title` or `comments`, and keep the rest under other names.
    if 2 * read < prose_length(values) and not any(is_githubs):
        if posts:
            raise source.unknown_layout()
    elif not posts:
        raise BadInput(
            f"{source.name} holds no title or body: its layout is unknown, or it is from GitHub "
            "and those fields were not exported"
        )
    return parts if posts else []


def _may_be_from_github(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "body" in value or "title" in value:
        return bool(thread_name(value)) or not (THREAD.best(value) or "text" in value)
    return any(isinstance(value.get(name), dict | list) for name in CONTAINERS)
