"""The values of a JSON file, one at a time: arrays, JSON Lines and concatenated pages alike.

`json` parses every value. A streaming parser such as ijson would not do: it gives no line
numbers, cannot go on after a broken line, and refuses the NaN that pandas writes.
"""

import json
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from comity.errors import BadInput
from comity.offline.files import limits
from comity.offline.files.source import Input, Source, open_source

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SPACE = re.compile("[\\s\ufeff\x1a]*")
_REST_OF_LINE = re.compile(".*\n?")
_COMMENT = re.compile(r"//|#|```|\)\]\}'")
"""The last of these is the line that Gerrit puts before every answer."""
_ARRAY = re.compile(r"\[(?:null|true|false|NaN|[^A-Za-z]|\Z)")
"""Not a log line such as "[warning] slow"."""
_PAGE = re.compile(r"\[\s*[{\]]")
"""A list of objects. `gh api --slurp` gives a list of these."""
_CONTINUATION = re.compile(r'[ \t]++(?!\{")|[\n}\]]')
_MARGIN = 256
"""A value that ends or fails this near the end of the buffer may only have been cut by it."""
_LARGE_CHARACTERS = 1 << 20
_MAX_OPEN_DEPTH = 12


class Item(NamedTuple):
    """A value and the line on which it starts, or the reason why there is none."""

    line: int
    value: Any
    problem: str = ""


class Remainder(dict[str, Any]):
    """Part of a large object: one item of a list under its key, or all that is not in a list."""


def read_json_values(path: Input) -> Iterator[Any]:
    """The items of top-level arrays, and top-level objects whole. Anything broken is an error."""
    with open_source(path) as source:
        if source.format == "xlsx":
            raise BadInput(f"{source.name} is a workbook or a zip archive, not JSON")
        for line, value, problem in json_items(source):
            if problem:
                raise source.error(f"line {line}", problem)
            yield value


def json_items(source: Source, is_row_list: Callable[[str], bool] | None = None) -> Iterator[Item]:
    """Like `read_json_values`, but a broken line is given as a problem and reading goes on.

    With `is_row_list`, a large top-level object is not held whole. The items under each key that
    it accepts come first, one at a time, and then the rest of the object. The objects of any other
    large list come one at a time too, each still under its key.
    """
    scanner = _Scanner(source.blocks())
    try:
        while first := scanner.peek():
            line = scanner.line
            if first == ",":
                scanner.advance(1)
            elif scanner.at(_COMMENT):
                scanner.skip_line()
            elif scanner.at(_ARRAY):
                yield from _array(scanner)
            else:
                try:
                    yield _item(line, scanner.value(unless_large=bool(is_row_list)))
                except _LargeValue:
                    assert is_row_list is not None
                    yield _item(line, (yield from _large_object(scanner, is_row_list, 0)))
                except _InvalidJson as invalid:
                    scanner.skip_line()
                    while scanner.at(_CONTINUATION):
                        scanner.skip_line()
                    where = f" on line {invalid.line}" if line < invalid.line < scanner.line else ""
                    yield Item(line, None, f"it is not valid JSON ({invalid.reason}{where})")
    except _OverLimit:
        problem = f"a JSON value is {limits.over(limits.MAX_JSON_CHARACTERS)}"
        raise source.error(f"line {scanner.line}", problem) from None
    except _InvalidJson as invalid:
        # Inside an array there is no safe place to go on from.
        problem = f"it is not valid JSON ({invalid.reason})"
        raise source.error(f"line {invalid.line}", problem) from None


def _item(line: int, value: Any) -> Item:
    if isinstance(value, dict) and (
        {"documentation_url", "message"} <= value.keys()
        or (value.get("errors") and value.keys() <= {"data", "errors", "extensions"})
    ):
        return Item(line, None, "it is an error message from GitHub, not data; export it again")
    if isinstance(value, dict) and value.keys() == {"type", "message"} and value["type"] == "error":
        return Item(line, None, "it is an error message, not data; export it again")
    return Item(line, value)


def _array(scanner: "_Scanner", depth: int = 0) -> Iterator[Item]:
    for _ in scanner.members("]"):
        if depth == 0 and scanner.at(_PAGE):
            yield from _array(scanner, depth + 1)
        else:
            yield _item(scanner.line, scanner.value())


def _large_object(
    scanner: "_Scanner", is_row_list: Callable[[str], bool], depth: int
) -> Generator[Item, None, dict[str, Any]]:
    """Gives the items of its lists, and returns what is left of it."""
    rest, opened = {}, False
    for _ in scanner.members("}"):
        key = scanner.value()
        if not isinstance(key, str) or scanner.peek() != ":":
            raise _InvalidJson(scanner.line, "expecting a key and a colon")
        scanner.advance(1)
        if scanner.peek() == "[" and is_row_list(key):
            opened = True
            yield from _array(scanner)
            continue
        try:
            rest[key] = scanner.value(unless_large=depth < _MAX_OPEN_DEPTH)
        except _LargeValue:
            if scanner.peek() == "[":
                opened = True
                for item in _array(scanner):
                    yield item._replace(value=Remainder({key: [item.value]}))
            else:
                rest[key] = yield from _large_object(scanner, is_row_list, depth + 1)
                opened = opened or isinstance(rest[key], Remainder)
    return Remainder(rest) if opened else rest


class _InvalidJson(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = line, reason


class _LargeValue(Exception):
    """An object or a list of objects should be read in parts. None of it has been consumed."""


class _OverLimit(Exception):
    """A value that cannot be read in parts is too long to hold."""


class _Scanner:
    """A buffer that moves over the text and grows to hold one value."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._text = ""
        self._at = 0
        self.line = 1

    def advance(self, count: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + count)
        self._at += count

    def at(self, pattern: re.Pattern[str]) -> str:
        """What the pattern matches here, or ""."""
        self._fill(_MARGIN)
        found = pattern.match(self._text, self._at)
        return found[0] if found else ""

    def peek(self) -> str:
        """Skip white space, and give the next character; "" at the end."""
        while space := self.at(_SPACE):
            self.advance(len(space))
        return self._text[self._at : self._at + 1]

    def skip_line(self) -> None:
        line = self.line
        while self.line == line and (part := self.at(_REST_OF_LINE)):
            self.advance(len(part))

    def members(self, closing: str) -> Iterator[None]:
        """Stop before each member of the array or object that is_row_list here."""
        self.advance(1)
        while (first := self.peek()) != closing:
            if not first:
                raise _InvalidJson(self.line, "the file ends too early")
            yield
            following = self.peek()
            if following == ",":
                self.advance(1)
            elif following and following != closing:
                raise _InvalidJson(self.line, f"expecting ',' or '{closing}'")
        self.advance(1)

    def value(self, *, unless_large: bool = False) -> Any:
        """Parse the value that starts here."""
        more = True
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if not more or end < len(self._text) - _MARGIN:
                    self.advance(end - self._at)
                    return value
            except json.JSONDecodeError as error:
                cut = error.pos >= len(self._text) - _MARGIN or "Unterminated" in error.msg
                if not (cut and more):
                    line = self.line + self._text.count("\n", self._at, error.pos)
                    reason = error.msg[0].lower() + error.msg[1:].removesuffix(" starting at")
                    raise _InvalidJson(line, reason) from None
            except (RecursionError, ValueError):
                raise _InvalidJson(self.line, "nested too deeply, or a number too long") from None
            held = len(self._text) - self._at
            if unless_large and held > _LARGE_CHARACTERS and (self.peek() == "{" or self.at(_PAGE)):
                raise _LargeValue
            if held > limits.MAX_JSON_CHARACTERS:
                raise _OverLimit
            more = self._fill(min(2 * held, limits.MAX_JSON_CHARACTERS) + 1) > held

    def _fill(self, count: int) -> int:
        """Buffer `count` characters if the file has them, and say how many are buffered."""
        held = len(self._text) - self._at
        if held < count:
            parts = [self._text[self._at :]]
            while held < count and (block := next(self._blocks, "")):
                parts.append(block)
                held += len(block)
            self._text, self._at = "".join(parts), 0
        return held
