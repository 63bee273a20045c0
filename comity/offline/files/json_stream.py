"""The values of a JSON file, one at a time: arrays, JSON Lines and concatenated pages alike."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from comity.errors import BadInput
from comity.offline.files.source import Input, Source, open_source

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SPACE = re.compile("[\\s\ufeff\x1a]*")
_LINE_END = re.compile(r"\r\n?|\n")
_CONTINUATION = re.compile(r'[ \t]++(?!\{")|[\r\n}\]]')
_MARGIN = 32
"""A number, a keyword or an escape that ends this near the end of the buffer may be cut."""
_LARGE_CHARACTERS = 1 << 20
_MAX_OPEN_DEPTH = 12


class Item(NamedTuple):
    """A value and the line on which it starts, or the reason why there is none."""

    line: int
    value: Any
    problem: str = ""


def read_json_values(path: Input) -> Iterator[Any]:
    """The items of top-level arrays, and top-level objects whole. Anything broken is an error."""
    with open_source(path) as source:
        if source.format == "xlsx":
            raise BadInput(f"{source.name} is a workbook or a zip archive, not JSON")
        for line, value, problem in json_items(source):
            if problem:
                raise source.error(f"line {line}", problem)
            yield value


def json_items(source: Source, opens: Callable[[str], bool] | None = None) -> Iterator[Item]:
    """Like `read_json_values`, but a broken line is given as a problem and reading goes on.

    With `opens`, a large top-level object is not held whole: the items under each key that
    `opens` accepts come first, then what is left of the object. The objects of any other large
    list come one at a time, each still under its key.
    """
    scanner = _Scanner(source.blocks())
    while first := scanner.peek():
        if first == ",":
            scanner.advance(1)
        elif scanner.at(("//", "#", "```")):
            scanner.skip_line()
        elif first == "[" and scanner.at_array():
            yield from _whole(source, _array(scanner))
        else:
            line = scanner.line
            try:
                yield _item(line, scanner.value(_LARGE_CHARACTERS if opens else None))
            except _TooLarge:
                assert opens is not None
                yield from _whole(source, _large_document(scanner, opens))
            except _Broken as broken:
                scanner.skip_broken_value()
                where = f" on line {broken.line}" if line < broken.line < scanner.line else ""
                yield Item(line, None, f"it is not valid JSON ({broken.reason}{where})")


def _item(line: int, value: Any) -> Item:
    if isinstance(value, dict) and (
        {"documentation_url", "message"} <= value.keys()
        or (value.get("errors") and value.keys() <= {"data", "errors", "extensions"})
    ):
        return Item(line, None, "it is an error message from GitHub, not data; export it again")
    return Item(line, value)


def _whole(source: Source, items: Iterator[Item]) -> Iterator[Item]:
    """Inside an array there is no safe place to go on from, so a fault ends the reading."""
    try:
        yield from items
    except _Broken as broken:
        problem = f"it is not valid JSON ({broken.reason})"
        raise source.error(f"line {broken.line}", problem) from None


def _array(scanner: "_Scanner", depth: int = 0) -> Iterator[Item]:
    for _ in scanner.members("]"):
        if depth == 0 and scanner.at_page():
            yield from _array(scanner, depth + 1)
        else:
            yield _item(scanner.line, scanner.value())


def _large_document(scanner: "_Scanner", opens: Callable[[str], bool]) -> Iterator[Item]:
    line = scanner.line
    rest = yield from _large_object(scanner, opens, 0)
    yield _item(line, rest)


def _large_object(
    scanner: "_Scanner", opens: Callable[[str], bool], depth: int
) -> Generator[Item, None, dict[str, Any]]:
    """Gives the items of its lists, and returns what is left of it."""
    rest, opened = {}, False
    for _ in scanner.members("}"):
        key = scanner.value()
        if not isinstance(key, str) or scanner.peek() != ":":
            raise _Broken(scanner.line, "expecting a key and a colon")
        scanner.advance(1)
        if scanner.peek() == "[" and opens(key):
            opened = True
            yield from _array(scanner)
            continue
        try:
            rest[key] = scanner.value(_LARGE_CHARACTERS if depth < _MAX_OPEN_DEPTH else None)
        except _TooLarge:
            if scanner.peek() == "[":
                opened = True
                for item in _array(scanner):
                    yield item._replace(value=Remainder({key: [item.value]}))
            else:
                rest[key] = yield from _large_object(scanner, opens, depth + 1)
                opened = opened or isinstance(rest[key], Remainder)
    return Remainder(rest) if opened else rest


class Remainder(dict[str, Any]):
    """What is left of a large object whose lists have already been given."""


class _Broken(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = line, reason


class _TooLarge(Exception):
    """An object or a list of objects is over the limit. Nothing of it has been consumed."""


class _Scanner:
    """A window that moves over the text and grows to hold one value."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._text = ""
        self._at = 0
        self._after_return = False
        self.line = 1

    def advance(self, count: int) -> None:
        passed = self._text[self._at : self._at + count]
        if passed:
            self.line += _line_ends(passed) - (self._after_return and passed[0] == "\n")
            self._after_return = passed[-1] == "\r"
            self._at += count

    def peek(self) -> str:
        """Skip white space, and give the next character; "" at the end."""
        while self._ahead(1):
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            if not space[0]:
                break
            self.advance(len(space[0]))
        return self._ahead(1)

    def at(self, starts: tuple[str, ...]) -> bool:
        return self._ahead(_MARGIN).startswith(starts)

    def at_array(self) -> bool:
        """Whether a bracket opens an array, and not a log line such as "[warning] slow"."""
        return not re.match(r"\[(?!null|true|false|NaN)[A-Za-z]", self._ahead(_MARGIN))

    def at_page(self) -> bool:
        """Whether a list of objects follows, as in the output of `gh api --slurp`."""
        return bool(re.match(r"\[\s*[{\]]", self._ahead(256)))

    def skip_line(self) -> None:
        while self._ahead(1):
            if end := _LINE_END.search(self._text, self._at):
                self.advance(end.end() - self._at)
                return
            self.advance(len(self._text) - self._at)

    def skip_broken_value(self) -> None:
        """Skip the line on which it starts, and the indented lines that continue it."""
        self.skip_line()
        while _CONTINUATION.match(self._ahead(_MARGIN)):
            self.skip_line()

    def members(self, closing: str) -> Iterator[None]:
        """Stop before each member of the array or object that opens here."""
        self.advance(1)
        while (first := self.peek()) != closing:
            if not first:
                raise _Broken(self.line, "the file ends too early")
            yield
            following = self.peek()
            if following == ",":
                self.advance(1)
            elif following and following != closing:
                raise _Broken(self.line, f"expecting ',' or '{closing}'")
        self.advance(1)

    def value(self, object_limit: int | None = None) -> Any:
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
                    line = self.line + _line_ends(self._text[self._at : error.pos])
                    reason = error.msg[0].lower() + error.msg[1:].removesuffix(" starting at")
                    raise _Broken(line, reason) from None
            except (RecursionError, ValueError):
                raise _Broken(self.line, "nested too deeply, or a number too long") from None
            held = len(self._text) - self._at
            if object_limit and held > object_limit and (self.at(("{",)) or self.at_page()):
                raise _TooLarge
            more = len(self._ahead(2 * held + 1)) > held

    def _ahead(self, count: int) -> str:
        if len(self._text) - self._at < count:
            parts = [self._text[self._at :]]
            held = len(parts[0])
            while held < count and (block := next(self._blocks, "")):
                parts.append(block)
                held += len(block)
            self._text, self._at = "".join(parts), 0
        return self._text[self._at : self._at + count]


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
