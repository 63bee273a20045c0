"""The one shape that a row takes, whatever its file's format."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# Deep enough for `payload.comment.user.login`. Anything deeper stays one JSON value.
_MAX_NESTING = 4
# In GitLab's webhooks, `issue.confidential` or `object_attributes.internal` says so of a note.
_PRIVATE_MARK = re.compile(
    r"(?:.*\.)?\s*(?:is.?)?confidential\s*|object_attributes\.internal", re.I
)


@dataclass(frozen=True)
class Record:
    """A row. One that cannot be read is still given, with its `problem`, so none goes missing."""

    place: str
    """Where a person would look for it: "line 7", "row 7" or "message 7"."""
    fields: dict[str, Any]
    problem: str = ""
    cut_off: tuple[str, ...] = ()
    """The columns that it stops short of, if it may be the rest of the row above."""

    @cached_property
    def cells(self) -> dict[str, Any]:
        """The fields, with nested objects opened into names such as `user.login`."""
        return flatten(self.fields)


def flatten(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Nested objects opened into dotted names."""
    return dict(_leaves(fields, "", 1))


def is_confidential(cells: Mapping[str, Any]) -> bool:
    """Whether one of a row's cells marks it as private."""
    marks = (as_text(cell) for name, cell in cells.items() if _PRIVATE_MARK.fullmatch(name))
    return any(mark.strip().lower() in ("true", "yes", "1", "1.0") for mark in marks)


def as_text(value: Any) -> str:
    """A value as it would stand in a cell."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def well_formed(text: str) -> str:
    """The text with U+FFFD for each half of an emoji that an export cut in two. Offsets hold."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def prose_length(value: Any) -> int:
    """The characters in all strings of three words or more, at any depth of a JSON value."""
    if isinstance(value, str):
        return len(value) if len(value.split(maxsplit=2)) > 2 else 0
    if isinstance(value, dict | list):
        return sum(map(prose_length, value.values() if isinstance(value, dict) else value))
    return 0


def string_at(fields: Mapping[str, Any], *names: str) -> str:
    """The first of the named fields that holds a string or a whole number, as a string."""
    values = (fields.get(name) for name in names)
    return next((str(value) for value in values if type(value) in (str, int) and value != ""), "")


def count_at(fields: Mapping[str, Any], name: str) -> int:
    """A field that should hold a whole number, perhaps as text; 0 if it holds anything else."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,18}", text := string_at(fields, name)) else 0


def object_at(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The first of the named fields that holds an object, or an empty one."""
    return next((value for name in names if isinstance(value := fields.get(name), dict)), {})


def objects_at(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    """The objects in a field that should hold a list of them."""
    items = fields.get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _leaves(fields: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict) and value and depth < _MAX_NESTING:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value
