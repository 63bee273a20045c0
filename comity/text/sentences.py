"""Finding the sentences of prepared text. A model reads each alone, so none may swallow another."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from comity.text.characters import is_emoji
from comity.text.offsets import MappedText, Span

_MAX_SENTENCE = 1000
# In a text of more sentences than this, those of a few characters are joined, up to a line's worth.
_MANY_SENTENCES = 300
_TINY, _JOINED = 12, 80
_LETTER = re.compile(r"[^\W\d_]")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]) ")

# Mail clients and editors wrap lines at a width between these.
_NARROWEST, _WIDEST = 55, 100
# People who wrap by hand stop this far short of their longest line.
_RAGGED = 16
_OPEN_ENDED = re.compile(
    r"(?:,|(?<![\w'-])(?:a|an|the|and|or|but|of|to|with|from|into|by|as|than|if|because|which|whose"
    r"|my|your|our|their|its|be|are|such|very|should|would|could|must))\Z"
)
_PUNCTUATED = re.compile(r"[.!?](?:\s|\Z)|:\Z")
_CAPITALISED = re.compile(r"[A-Z][a-z]+\b")
# A heading or a table's row is a line of its own, however long it is.
_OWN_LINE = re.compile(r"[ \t]{0,8}(?:#{1,6} |\|)")

_STOP = re.compile(
    r"""["(.!?。](?:
      (?P<aside>(?<=")[^"]{1,120}"|(?<=\()[^()]{1,120}\))
    | (?<=[.!?。])(?<![.!?。]{2})(?P<stop>[.!?。]*+)["')\]*]*+
      # An emoji or a smiley belongs to the sentence before it.
      (?:\ +(?:[^\w\s\x00-\u2200]|[:;]-?[()DP/])(?!\S))*+
      (?:\s+|\Z|(?=(?P<joined>[A-Z][a-z]*\b)))
    )""",
    re.X,
)
_ABBREVIATION = re.compile(
    r"(?<![\w.'-])(?:(?:[A-Za-z]\.){1,3}[A-Za-z]|eg|ie|vs|cf|approx|resp|incl|esp|wrt|Mrs?|Dr|Prof"
    r"|St|Fig|bzw|ggf|vgl|ca)\Z"
)
_MAY_END = re.compile(r"(?<![\w.'-])(?:etc|al|Inc|Ltd|Corp|usw|[A-Z])\Z")
# Without a space, a full stop is usually part of a name, such as "os.Exit".
_OPENER = re.compile(
    r"I|Your?|The|This|That|There|It|We|They|If|But|And|So|Also|Please|What|Why|How|Thanks?"
)


def split_sentences(prose: MappedText, comment: str) -> list[Span]:
    """The sentences of `prose`, in order and trimmed of white space. Each has a letter or an emoji.

    `comment` is what `prose` was made from. Its lines show whether their author wrapped them.
    """
    text, comment = prose.text, comment.replace("\r", "\n")
    spans = (span for start, end in _passages(prose, comment) for span in _split(text, start, end))
    if len(text) > _MAX_SENTENCE:
        spans = (piece for span in spans for piece in bounded(text, *span))
    sentences = trimmed(text, spans)
    return _fewer(sentences) if len(sentences) > _MANY_SENTENCES else sentences


def trimmed(text: str, spans: Iterable[Span]) -> list[Span]:
    """Those spans that have a letter or an emoji, without the white space at their ends."""
    kept = []
    for start, end in spans:
        sentence = text[start:end]
        if _LETTER.search(sentence) or (not sentence.isascii() and any(map(is_emoji, sentence))):
            kept.append((end - len(sentence.lstrip()), start + len(sentence.rstrip())))
    return kept


def bounded(text: str, start: int, end: int) -> Iterator[Span]:
    """Cut a very long span into pieces, at a stop or else a space."""
    while end - start > _MAX_SENTENCE:
        earliest, limit = start + _MAX_SENTENCE // 2, start + _MAX_SENTENCE
        stop = max(text.rfind(mark, earliest, limit) for mark in (". ", "! ", "? ", ".\n"))
        cut = (stop if stop >= 0 else text.rfind(" ", earliest, limit)) + 1 or limit
        yield start, cut
        start = cut
    yield start, end


def _fewer(sentences: list[Span]) -> list[Span]:
    """Join runs of tiny sentences, thousands of which would cost far more than prose does."""
    joined: list[Span] = []
    is_open = False
    for start, end in sentences:
        is_tiny = end - start <= _TINY
        if is_tiny and is_open and end - joined[-1][0] <= _JOINED:
            start = joined.pop()[0]
        joined.append((start, end))
        is_open = is_tiny
    return joined


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _STOP.finditer(text, start, end):
        if found.end() < end and _ends_sentence(text, found, start):
            yield start, found.end()
            start = found.end()
    yield start, end


def _ends_sentence(text: str, found: re.Match[str], start: int) -> bool:
    at, after = found.span()
    if found["aside"]:
        # A short quotation or remark in brackets stays with the words that introduce it.
        following = text[after : after + 3]
        return (
            text[after - 2] in ".!?" and following[0].isspace() and following.lstrip()[:1].isupper()
        )
    stop = text[at : found.end("stop")]
    if found["joined"]:
        is_name = stop[-1] == "." and not _OPENER.fullmatch(found["joined"])
        return text[at - 1 : at].islower() and not is_name
    if stop != ".":
        return not (stop.endswith("..") and text[after].islower())
    nearby = max(start, at - 8)
    if _ABBREVIATION.search(text, nearby, at):
        return False
    return not (text[after].islower() and _MAY_END.search(text, nearby, at))


def _passages(prose: MappedText, comment: str) -> Iterator[Span]:
    """Runs of lines that belong together: a break ends a run unless it is only wrapping."""
    paragraph: list[Span] = []
    start = 0
    for line in (*prose.text.split("\n"), ""):
        if words := line.strip():
            first = start + line.index(words[0])
            paragraph.append((first, first + len(words)))
        elif paragraph:
            yield from _unwrapped(paragraph, prose, comment)
            paragraph = []
        start += len(line) + 1


def _unwrapped(lines: list[Span], prose: MappedText, comment: str) -> Iterator[Span]:
    start, last = lines[0][0], lines[-1][1]
    if len(lines) > _MANY_SENTENCES and last - start < _TINY * len(lines):
        yield from lines
        return
    if len(lines) > 1:
        text = prose.text
        typed = [_as_typed(prose.original(end - 1, end)[0], comment) for _, end in lines]
        width = max((len(line) for line in typed if len(line) <= _WIDEST), default=0)
        full = [_is_full(above, below, width) for above, below in pairwise(typed)]
        # Chat has no full stops, and nobody wraps it.
        if not _PUNCTUATED.search(text, start, last) and (text[start].islower() or not all(full)):
            full = [False] * len(full)
        below = zip(full, lines[1:], strict=True)
        is_wrapped = any(is_full and text[line[0]].islower() for is_full, line in below)
        for index, (one, two) in enumerate(pairwise(lines)):
            if (
                _LIST_ITEM.match(typed[index + 1])
                or any(map(_OWN_LINE.match, typed[index : index + 2]))
                or not _goes_on(text[slice(*one)], text[slice(*two)], full[index], is_wrapped)
            ):
                yield start, one[1]
                start = two[0]
    yield start, last


def _as_typed(position: int, comment: str) -> str:
    """The comment's line at `position`, with its code and links. A long one is cut short."""
    reach = _WIDEST + 2
    before = comment[max(0, position - reach) : position].rpartition("\n")[2]
    return (before + comment[position : position + reach].partition("\n")[0]).rstrip()


def _is_full(line: str, below: str, width: int) -> bool:
    """Whether the next word would have made the line about as long as its paragraph's longest."""
    with_next_word = len(line) + 1 + len(below.lstrip().partition(" ")[0])
    return len(line) <= _WIDEST and with_next_word >= max(_NARROWEST, width - _RAGGED)


def _goes_on(previous: str, line: str, is_full: bool, is_wrapped: bool) -> bool:
    """`is_full` describes the previous line, and `is_wrapped` its paragraph."""
    is_open = _OPEN_ENDED.search(previous, max(0, len(previous) - 8)) is not None
    if capitalised := _CAPITALISED.match(line):
        is_name = not _OPENER.fullmatch(capitalised[0])
        return is_full and (is_open or (is_wrapped and is_name))
    if is_full or (is_open and not (previous[-1] == "," and line[0].isupper())):
        return True
    # A sentence that is typed a word to a line is still one sentence.
    spaces = previous.count(" ") + line.count(" ")
    return spaces <= 1 and line[0].islower() and previous[-1].isalpha()
