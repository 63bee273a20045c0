"""Finding the rows in JSON: inside wrappers, platforms' exports and GitHub's events."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import Any

from comity.offline.files.columns import TEXT, Role, fold_name
from comity.offline.files.json_values import Excerpt, json_items
from comity.offline.files.platforms import read_platform
from comity.offline.files.platforms.posts import Coverage, ThreadPart, describe_partial
from comity.offline.files.records import Record, flatten, is_confidential, object_at, objects_at
from comity.offline.files.source import Source

_REPLIES = {"comments", "reviews", "reviewthreads", "replies", "notes", "messages"}
"""Lists whose items are rows even when the object around them is a row too."""
_WRAPPERS = {"texts", "items", "data", "rows", "records", "results", "nodes", "edges", "threads"}
_ABOUT_THE_EXPORT = {"message", "msg", "description"}
"""Beside a wrapped list of rows, these are a status or a caption and nobody's comment."""
_EVENT_SUBJECTS = ("comment", "review", "discussion", "pull_request", "issue", "release")
"""An event about a comment also carries its issue. The first of these is what was written."""
_IDENTIFIERS = ("html_url", "url", "number", "id")
_MAX_DEPTH = 12


def json_records(source: Source, role: Role) -> Iterator[Record]:
    """One record for each object that has a column for `role`, or that wraps none that has."""
    finder = _RowFinder(source, role)
    line, count = 0, 0
    for item in json_items(source):
        count, line = (count if item.line == line else 0), item.line
        if item.problem:
            yield Record(f"line {line}", {}, item.problem)
            continue
        for row in finder.rows(item.value):
            count += 1
            place = f"line {line}" if count == 1 else f"item {count} from line {line}"
            if isinstance(row, dict):
                yield Record(place, row)
            elif isinstance(row, str | None):
                yield Record(place, {role.usual[0]: row})
            else:
                yield Record(place, {"value": row}, "it is neither an object nor a string")
    if partial := [thread.name for thread in finder.threads.values() if thread.is_partial]:
        source.note(describe_partial(partial))


class _RowFinder:
    def __init__(self, source: Source, role: Role) -> None:
        self._source, self._role = source, role
        self.threads: dict[Hashable, Coverage] = defaultdict(Coverage)
        self._latest: Hashable = None

    def rows(self, value: Any, depth: int = 0) -> Iterator[Any]:
        if not isinstance(value, dict) or depth > _MAX_DEPTH:
            yield value
        elif self._role.name == TEXT.name and (parts := read_platform(value)) is not None:
            for part in parts:
                yield from self._posts(part)
        elif self._role is TEXT and _is_from_jira(value):
            raise self._source.unknown_layout()
        elif (event := _from_event(value)) is not None:
            yield event
        elif (table := self._from_pandas(value)) is not None:
            yield from table
        elif self._has_column(value, nested=False) and not self._is_envelope(value):
            yield from self._with_replies(value, depth)
        elif isinstance(value.get("node"), dict):
            yield from self.rows(value["node"], depth + 1)
        elif lists := list(self._wrapped_lists(value, 0)):
            if self._has_column(value, nested=True) and not self._is_envelope(value):
                yield from self._with_replies(value, depth)
            else:
                yield from _titled(self._children(value, lists, depth), value.get("title"))
        elif not isinstance(value, Excerpt):
            yield value

    def _posts(self, part: ThreadPart) -> Iterator[dict[str, Any]]:
        """Each post's own fields, and those that every platform's posts have in common."""
        self._latest = key = part.key or self._latest
        self.threads[key].add(part)
        if part.private:
            self._source.private_threads.add(key)
        part.source = self._source
        for post in part.readable(in_private_thread=key in self._source.private_threads):
            title = {"title": part.title} if post.opens and part.title else {}
            yield {"created_at": post.created_at, **post.fields, **title} | {
                part.text_column: post.text,
                "login": post.author or post.account,
                "bot": post.bot,
                "parent": self.threads[key].name or None,
            }

    def _is_envelope(self, value: dict[str, Any]) -> bool:
        rest = {key: cell for key, cell in value.items() if fold_name(key) not in _ABOUT_THE_EXPORT}
        wrapped = {key: cell for key, cell in rest.items() if fold_name(key) in _WRAPPERS}
        return any(self._wrapped_lists(wrapped, 0)) and not self._has_column(rest, nested=False)

    def _with_replies(self, row: dict[str, Any], depth: int) -> Iterator[Any]:
        replies = {
            key: lists
            for key, value in row.items()
            if fold_name(key) in _REPLIES | _WRAPPERS
            and (lists := [*filter(self._holds_rows, _connections(value))])
        }
        yield {key: value for key, value in row.items() if key not in replies}
        yield from self._children(row, chain(*replies.values()), depth)

    def _children(self, parent: dict[str, Any], lists: Iterable[Any], depth: int) -> Iterator[Any]:
        """The rows in a parent's lists. They name it, and are as private as it is."""
        name = next((parent[key] for key in _IDENTIFIERS if key in parent), None)
        private = is_confidential(flatten(parent))
        for item in chain.from_iterable(lists):
            for row in self.rows(item, depth + 1):
                if name is not None and isinstance(row, dict):
                    row = {**row, "parent": row.get("parent", name)}
                yield _as_object(row) | {"confidential": True} if private else row

    def _wrapped_lists(self, wrapper: dict[str, Any], depth: int) -> Iterator[list[Any]]:
        for key, value in wrapper.items():
            if isinstance(value, dict) and depth < _MAX_DEPTH:
                if key != "node" or not self._has_column(value, nested=False):
                    yield from self._wrapped_lists(value, depth + 1)
            elif isinstance(value, list):
                known = fold_name(key) in _REPLIES | _WRAPPERS
                texts = known and self._role.rank(key) and not objects_at(wrapper, key)
                if texts or (known and not value) or self._holds_rows(value, depth + 1):
                    yield value

    def _holds_rows(self, items: list[Any], depth: int = 0) -> bool:
        return depth < _MAX_DEPTH and any(
            self._has_column(item, nested=True) or any(self._wrapped_lists(item, depth))
            for item in items
            if isinstance(item, dict)
        )

    def _has_column(self, row: dict[str, Any], *, nested: bool) -> bool:
        if nested and isinstance(row.get("node"), dict):
            row = row["node"]
        cells = flatten(row) if nested else row
        # GitHub's `comments` is a count, so a rare name counts only if it holds a string.
        return any(
            self._role.rank(name) >= (1 if isinstance(value, str) else 2)
            for name, value in cells.items()
            if not isinstance(value, dict | list)
        )

    def _from_pandas(self, table: dict[str, Any]) -> list[dict[str, Any]] | None:
        """The rows of a table that is stored by column, split from its header, or keyed by ids."""
        names, rows = table.get("columns"), table.get("data")
        if isinstance(names, list) and isinstance(rows, list):
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        elif any(map(self._role.rank, table)):
            columns = {name: _by_index(column) for name, column in table.items()}
            keys = next(iter(columns.values())).keys()
            cells = (c for name in columns if self._role.rank(name) for c in columns[name].values())
            is_table = keys and all(column.keys() == keys for column in columns.values())
            if is_table and not any(isinstance(cell, dict) for cell in cells):
                return [{name: column[key] for name, column in columns.items()} for key in keys]
        elif table and all(
            any(map(str.isdigit, key)) and self._has_column(object_at(table, key), nested=False)
            for key in table
        ):
            return [{"key": key, **row} for key, row in table.items()]
        return None


def _as_object(row: Any) -> dict[str, Any]:
    return row if isinstance(row, dict) else {"text": row}


def _titled(rows: Iterable[Any], title: Any) -> Iterator[Any]:
    """A thread that has no text of its own gives its title to its first message."""
    for index, row in enumerate(rows):
        yield {"title": title} | _as_object(row) if isinstance(title, str) and not index else row


def _by_index(column: Any) -> dict[Any, Any]:
    if isinstance(column, dict) and all(map(str.isdigit, column)):
        return column
    return dict(enumerate(column)) if isinstance(column, list) else {}


def _is_from_jira(value: dict[str, Any]) -> bool:
    """Its comments look like any others, but the descriptions beside them would be lost."""
    return {"key", "self", "fields"} <= (objects_at(value, "issues") or [value])[0].keys()


def _connections(value: Any) -> list[list[Any]]:
    """A list as it stands, or the lists of a GraphQL connection."""
    parts = [value.get("nodes"), value.get("edges")] if isinstance(value, dict) else [value]
    return [part for part in parts if isinstance(part, list)]


def _from_event(row: dict[str, Any]) -> dict[str, Any] | None:
    """A webhook payload or an event of GitHub's API, with what was written as its `body`."""
    if any(TEXT.rank(key) == 2 and isinstance(value, str) for key, value in row.items()):
        return None
    if "sender" in row and "action" in row:
        payload = row
    elif "actor" in row and isinstance(row.get("payload"), dict):
        payload = row["payload"]
    elif "event" in row and ("actor" in row or "node_id" in row):
        payload = {}
    else:
        return None
    subject = object_at(payload, *_EVENT_SUBJECTS)
    title = {"title": subject["title"]} if "title" in subject else {}
    return {**row, **title, "body": subject.get("body")}
