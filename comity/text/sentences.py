"""Finding the sentences of prepared text."""

import re
from collections.abc import Iterator

import sentencex

from comity.text.characters import is_emoji
from comity.text.offsets import Span

# sentencex is quadratic in unmatched brackets (2.6 s for 100 kB), so it gets bounded pieces.
_MAX_PIECE = 1000
_WRAPPED_LINE = 55
_INNER_STOP = re.compile(r"[.!?。！？].*\w", re.S)
# sentencex takes these for abbreviations, unless a common English word follows.
_LAST_WORD = re.compile(r"(?<![\w.])(?:id|me|no|ok)\. +(?=[^\W\da-z_])")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) ")
_LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str, version: int) -> list[Span]:
    """Sentences in order, trimmed of white space. Each has a letter or an emoji.

    `version` is that of the text preparation.
    """
    sentences = []
    for piece_start, piece_end in _pieces(text):
        for start, end in _split(text[piece_start:piece_end].replace("\n", " "), version):
            sentence = text[piece_start + start : piece_start + end]
            if _LETTER.search(sentence) or any(map(is_emoji, sentence)):
                first = piece_start + end - len(sentence.lstrip())
                sentences.append((first, piece_start + start + len(sentence.rstrip())))
    return sentences


def _split(piece: str, version: int) -> list[Span]:
    if not _INNER_STOP.search(piece):
        return [(0, len(piece))]
    starts = [found["start_index"] for found in sentencex.get_sentence_boundaries("en", piece)]
    if version > 1:
        starts += [word.end() for word in _LAST_WORD.finditer(piece)]
    cuts = sorted({0, len(piece), *(start for start in starts if start < len(piece))})
    return list(zip(cuts, cuts[1:], strict=False))


def _pieces(text: str) -> Iterator[Span]:
    for start, end in _paragraphs(text):
        while end - start > _MAX_PIECE:
            earliest, limit = start + _MAX_PIECE // 2, start + _MAX_PIECE
            stop = max(text.rfind(mark, earliest, limit) for mark in (". ", "! ", "? ", ".\n"))
            cut = (stop if stop >= 0 else text.rfind(" ", earliest, limit)) + 1 or limit
            yield start, cut
            start = cut
        yield start, end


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
