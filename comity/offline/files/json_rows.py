"""Finding the rows in JSON: inside wrappers, platforms' exports and GitHub's events."""

from collections.abc import Hashable, Iterator
from typing import Any

from comity.offline.files.columns import TEXT, Role, fold_name
from comity.offline.files.json_stream import Remainder, json_items
from comity.offline.files.platforms import Coverage, ThreadPart, describe_partial, read_platform
from comity.offline.files.records import Record, flatten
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
    for item in json_items(source, lambda key: fold_name(key) in _REPLIES | _WRAPPERS):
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
    if partial := finder.partial_threads():
        source.note(describe_partial(partial))


class _RowFinder:
    def __init__(self, source: Source, role: Role) -> None:
        self._source = source
        self._role = role
        self._coverage = Coverage()
        self._threads: dict[Hashable, str] = {}
        self._latest: Hashable = None

    def partial_threads(self) -> list[str]:
        """The names of the threads so far of which posts are missing."""
        return [name for key, name in self._threads.items() if self._coverage.is_partial(key)]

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
        elif (transposed := self._transposed(value)) is not None:
            yield from transposed
        elif (indexed := self._indexed(value)) is not None:
            yield from indexed
        elif self._has_column(value, nested=False):
            if self._is_envelope(value):
                yield from self._children(value, list(self._wrapped_lists(value, 0)), depth)
            else:
                yield from self._with_replies(value, depth)
        elif isinstance(value.get("node"), dict):
            yield from self.rows(value["node"], depth + 1)
        elif lists := list(self._wrapped_lists(value, 0)):
            if self._has_column(value, nested=True):
                yield from self._with_replies(value, depth)
            else:
                yield from self._children(value, lists, depth)
        elif not isinstance(value, Remainder):
            yield value

    def _posts(self, part: ThreadPart) -> Iterator[dict[str, Any]]:
        """Each post's own fields, and those that every platform's posts have in common."""
        if part.key:
            self._latest = part.key
            if part.title or part.key not in self._threads:
                self._threads[part.key] = part.name
        self._coverage.add(self._latest, part)
        for post in part.posts:
            if post.text or post.opens:
                yield {"created_at": post.created_at, **post.fields} | {
                    part.text_column: post.text,
                    "login": post.author or post.account,
                    "bot": post.bot,
                    "parent": self._threads.get(self._latest),
                }

    def _is_envelope(self, value: dict[str, Any]) -> bool:
        rest = {key: cell for key, cell in value.items() if fold_name(key) not in _ABOUT_THE_EXPORT}
        wrapped = {key: cell for key, cell in rest.items() if fold_name(key) in _WRAPPERS}
        holds_rows = isinstance(value, Remainder) or any(self._wrapped_lists(wrapped, 0))
        return holds_rows and not self._has_column(rest, nested=False)

    def _with_replies(self, row: dict[str, Any], depth: int) -> Iterator[Any]:
        replies = {
            key: lists
            for key, value in row.items()
            if fold_name(key) in _REPLIES | _WRAPPERS
            and (lists := [*filter(self._holds_rows, _connections(value))])
        }
        yield {key: value for key, value in row.items() if key not in replies}
        for lists in replies.values():
            yield from self._children(row, lists, depth)

    def _children(
        self, parent: dict[str, Any], lists: list[list[Any]], depth: int
    ) -> Iterator[Any]:
        name = next((parent[key] for key in _IDENTIFIERS if key in parent), None)
        for items in lists:
            for item in items:
                for row in self.rows(item, depth + 1):
                    named = name is not None and isinstance(row, dict) and "parent" not in row
                    yield {**row, "parent": name} if named else row

    def _wrapped_lists(self, wrapper: dict[str, Any], depth: int) -> Iterator[list[Any]]:
        for key, value in wrapper.items():
            if isinstance(value, dict) and depth < _MAX_DEPTH:
                if key != "node" or not self._has_column(value, nested=False):
                    yield from self._wrapped_lists(value, depth + 1)
            elif isinstance(value, list):
                known = fold_name(key) in _REPLIES | _WRAPPERS
                texts = known and self._role.rank(key) and not self._holds_objects(value)
                if texts or (known and not value) or self._holds_rows(value, depth + 1):
                    yield value

    def _holds_rows(self, items: list[Any], depth: int = 0) -> bool:
        return depth < _MAX_DEPTH and any(
            self._has_column(item, nested=True)
            or any(lists for lists in self._wrapped_lists(item, depth))
            for item in items
            if isinstance(item, dict)
        )

    @staticmethod
    def _holds_objects(items: list[Any]) -> bool:
        return any(isinstance(item, dict) for item in items)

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

    def _transposed(self, table: dict[str, Any]) -> list[dict[str, Any]] | None:
        """The rows of a table stored by column, as pandas and Hugging Face write it."""
        if not any(map(self._role.rank, table)):
            return None
        columns = {}
        for name, column in table.items():
            if isinstance(column, list):
                column = dict(enumerate(column))
            elif not (isinstance(column, dict) and all(map(str.isdigit, column))):
                return None
            if self._role.rank(name) and self._holds_objects(list(column.values())):
                return None
            columns[name] = column
        keys = next(iter(columns.values())).keys()
        if any(column.keys() != keys for column in columns.values()):
            return None
        return [{name: column[key] for name, column in columns.items()} for key in keys]

    def _indexed(self, table: dict[str, Any]) -> list[dict[str, Any]] | None:
        """The rows of pandas' `split` and `index` forms, or of any object keyed by ids."""
        names, rows = table.get("columns"), table.get("data")
        if isinstance(names, list) and isinstance(rows, list):
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        elif table and all(
            isinstance(row, dict)
            and any(map(str.isdigit, key))
            and self._has_column(row, nested=False)
            for key, row in table.items()
        ):
            return [{"key": key, **row} for key, row in table.items()]
        return None


def _is_from_jira(value: dict[str, Any]) -> bool:
    """Its comments look like any others, but the descriptions beside them would be lost."""
    issues = value.get("issues")
    issue = issues[0] if isinstance(issues, list) and issues else value
    return isinstance(issue, dict) and {"key", "self", "fields"} <= issue.keys()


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
    subject = next((payload[key] for key in _EVENT_SUBJECTS if key in payload), None)
    return {**row, "body": subject.get("body") if isinstance(subject, dict) else None}
