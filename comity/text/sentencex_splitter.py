"""How preparations 1 and 2 find sentences, which stored models still need."""

import re
from collections.abc import Iterator

import sentencex

from comity.text.offsets import Span
from comity.text.sentences import bounded, trimmed

_WRAPPED_LINE = 55
_INNER_STOP = re.compile(r"[.!?。！？].*\w", re.S)
# sentencex takes these for abbreviations, unless a common English word follows.
_LAST_WORD = re.compile(r"(?<![\w.])(?:id|me|no|ok)\. +(?=[^\W\da-z_])")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) ")


def split_with_sentencex(text: str, version: int) -> list[Span]:
    """Like `split_sentences`. `version` is that of the text preparation."""
    # sentencex is quadratic in unmatched brackets (2.6 s for 100 kB), so it gets bounded pieces.
    pieces = (piece for paragraph in _paragraphs(text) for piece in bounded(text, *paragraph))
    return trimmed(text, (span for piece in pieces for span in _split(text, *piece, version)))


def _split(text: str, start: int, end: int, version: int) -> list[Span]:
    piece = text[start:end].replace("\n", " ")
    if not _INNER_STOP.search(piece):
        return [(start, end)]
    starts = [found["start_index"] for found in sentencex.get_sentence_boundaries("en", piece)]
    if version > 1:
        starts += [word.end() for word in _LAST_WORD.finditer(piece)]
    cuts = sorted({start, end, *(start + at for at in starts if at < len(piece))})
    return list(zip(cuts, cuts[1:], strict=False))


def _paragraphs(text: str) -> Iterator[Span]:
    """Runs of lines that belong together: a break ends a run unless it is only wrapping."""
    start = position = 0
    previous = ""
    for raw_line in text.split("\n"):
        line = raw_line.strip()
        wraps = (
            previous
            and line
            and not _LIST_ITEM.match(line)
            and (line[0].islower() or len(previous) >= _WRAPPED_LINE)
        )
        if not wraps:
            if previous:
                yield start, position
            start = position
        previous = line
        position += len(raw_line) + 1
    if previous:
        yield start, len(text)
