"""The values of a JSON file, one at a time: arrays, JSON Lines and concatenated pages alike.

`json` parses a block of lines at a time, and `ijson` streams a value that runs past its block.
"""

import json
import math
import re
from collections.abc import Generator, Iterator
from decimal import Decimal
from typing import Any, NamedTuple, TextIO

import ijson

from comity.offline.files import limits
from comity.offline.files.records import flatten, is_confidential
from comity.offline.files.source import Input, Source, open_source

# Between values there may be comments, a code fence, or the line that Gerrit puts before answers.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1a]|(?://|#|```|\)\]\}').*)*+")
_BROKEN_VALUE = re.compile(r'.*\n?(?:(?:[ \t]++(?!\{")|[}\]]).*\n?)*+')
_ARRAY = re.compile(r"\[(?![A-Za-z])")  # A log line such as "[warning] slow" is no array.
_NAN = re.compile(r'(?<!\\)": ?(?:NaN|-?Infinity)\b')  # Python writes these, and ijson refuses.
_BLOCK_CHARACTERS = 1 << 19
_LARGE_CHARACTERS = 1 << 20
_MAX_DEPTH = 200
# A thread that may be private stays whole, since only it says that its replies are.
_THREAD_KEYS = ("iid", "project", "confidential")


class Item(NamedTuple):
    """A value and the line on which it or its array starts, or the reason why there is none."""

    line: int
    value: Any
    problem: str = ""


class Excerpt(dict[str, Any]):
    """Some items of a list in a large object, under the key of that list."""


def _number(written: str | Decimal) -> float | None:
    """pandas writes the id 70 as 70.0 once its column has a gap, and Python writes NaN."""
    number = float(written)
    return int(number) if number.is_integer() else number if math.isfinite(number) else None


_DECODER = json.JSONDecoder(strict=False, parse_float=_number, parse_constant=_number)


def read_json_values(path: Input) -> Iterator[Any]:
    """The items of top-level arrays, and top-level objects whole. Anything broken is an error."""
    with open_source(path) as source:
        for line, value, problem in json_items(source, whole=True):
            if problem:
                raise source.error(f"line {line}", problem)
            yield value


def json_items(source: Source, *, whole: bool = False) -> Iterator[Item]:
    """Like `read_json_values`, but a broken line is given as a problem and reading goes on.

    Unless `whole`, a large object gives its lists of objects in excerpts, and then what is left.
    """
    size = limits.MAX_JSON_CHARACTERS // 4
    size, line = size if whole else min(size, _BLOCK_CHARACTERS), 1
    with source.text() as file:
        while block := source.checked(file.read(size) + file.readline(size)):
            start = 0
            while (at := _skip(_BETWEEN, block, start)) < len(block):
                line += block.count("\n", start, at)
                try:
                    value, start = _DECODER.raw_decode(block, at)
                    yield from _items(line, value)
                except json.JSONDecodeError as error:
                    is_cut = error.pos > len(block) - 10 or error.msg.startswith("Unterminated")
                    if is_cut and len(block) >= size:
                        line = yield from _stream(source, file, block[at:], line, size, whole)
                        break
                    reason = error.msg.lower().removesuffix(" starting at")
                    reason = "it ends too early" if error.pos == len(block) else reason
                    start = yield from _broken(source, block, at, error.pos, line, reason)
                except (RecursionError, ValueError):
                    reason = "nested too deeply, or a number too long"
                    start = yield from _broken(source, block, at, at, line, reason)
                line += block.count("\n", at, start)
            else:
                line += block.count("\n", start)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _broken(
    source: Source, block: str, at: int, fault: int, line: int, reason: str
) -> Generator[Item, None, int]:
    """Report the value at `at`, and return where to go on. Inside an array no place is safe."""
    faulty_line, end = line + block.count("\n", at, fault), _skip(_BROKEN_VALUE, block, at)
    if _ARRAY.match(block, at):
        raise source.error(f"line {faulty_line}", f"it is not valid JSON ({reason})")
    yield Item(faulty_line if fault < end else line, None, f"it is not valid JSON ({reason})")
    return end


def _items(line: int, value: Any) -> Iterator[Item]:
    """The items of an array, or of an array of pages as `gh api --slurp` writes it."""
    for page in value if isinstance(value, list) else [value]:
        is_page = isinstance(page, list) and all(isinstance(item, dict) for item in page[:1])
        for item in page if is_page else [page]:
            yield Item(line, item, _export_error(item) if isinstance(item, dict) else "")


def _export_error(value: dict[str, Any]) -> str:
    if {"documentation_url", "message"} <= value.keys() or (
        value.get("errors") and value.keys() <= {"data", "errors", "extensions"}
    ):
        return "it is an error message from GitHub, not data; export it again"
    is_gerrits = value.keys() == {"type", "message"} and value["type"] == "error"
    return "it is an error message, not data; export it again" if is_gerrits else ""


def _is_marked(value: Any) -> bool:
    return isinstance(value, dict) and is_confidential(flatten(value))


def _stream(
    source: Source, file: TextIO, start: str, line: int, step: int, whole: bool
) -> Generator[Item, None, int]:
    """Parse from `start` on, until a line ends outside any value. Returns the next line."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    begun, first_line, key, size = iter(start.splitlines(True)), line, "", step
    unclosed: list[tuple[str, Any]] = []  # Each open array or object, with its key.
    held, is_excerpted = 0, False
    try:
        while piece := next(begun, "") or source.checked(file.readline(size)):
            if (held := held + len(piece)) > limits.MAX_JSON_CHARACTERS:
                over = limits.over(limits.MAX_JSON_CHARACTERS)
                raise source.error(f"line {line}", f"a JSON value is {over}")
            parser.send(_NAN.sub('": null', piece).encode())
            # The parser reads an unfinished string again with each piece, so the pieces grow.
            size = step if events else max(held, step)
            for event, value in events:
                if event == "map_key":
                    key = value
                    continue
                if event.startswith("start"):
                    unclosed.append((key, {} if event == "start_map" else []))
                    if len(unclosed) > _MAX_DEPTH:
                        raise ValueError("nested too deeply")
                    continue
                if event.startswith("end"):
                    key, value = unclosed.pop()
                value = _number(value) if isinstance(value, Decimal) else value
                name, parent = unclosed[-1] if unclosed else ("", [])
                if isinstance(parent, dict):
                    parent[key] = value
                    continue
                arrays = sum(isinstance(outer, list) for _, outer in unclosed)
                if arrays == len(unclosed) <= 1 + isinstance(value, dict):
                    if is_excerpted and not source.private and _is_marked(value):
                        late = "it is marked confidential after its rows; see --include-private"
                        raise source.error(f"line {line}", late)
                    yield from _items(first_line, [value] if unclosed else value)
                    held, is_excerpted = 0, False
                    continue
                is_large = held > _LARGE_CHARACTERS and arrays == 1 and isinstance(value, dict)
                if is_large and not (whole or any(k in unclosed[0][1] for k in _THREAD_KEYS)):
                    yield Item(first_line, Excerpt({name: parent[:]}))
                    parent.clear()
                    held, is_excerpted = _LARGE_CHARACTERS + 1, True
                parent.append(value)
            events.clear()
            line += piece.endswith("\n")
            if not unclosed and piece.endswith("\n"):
                break
        parser.close()
    except (ijson.JSONError, SystemError, ValueError) as error:
        reason = str(error).partition("\n")[0].rpartition("error: ")[2]
        raise source.error(f"line {line}", f"it is not valid JSON ({reason})") from None
    return line
