"""Cutting a message down to the sentences that are responsible for its flags."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from comity.api.languages import ENGLISH
from comity.api.texts import Analysis
from comity.text import Prose, prepare
from comity.threads.scores import ABUSE, Analysed, flags

Analyze = Callable[[Sequence[str], Sequence[str]], Analysis]
"""Scores texts with the named detectors."""

_CONTEXT = 70
_UNMARKED_LENGTH = 400
_MOST_MARKS = 8


class Segment(NamedTuple):
    """A stretch of a message, and how to show it.

    `mark` is "sentence" or "words" where flagged, "gap" for an omission, "unread" for lines of
    quotation, code and the like, or "".
    """

    text: str
    mark: str


def excerpt(text: str, analysis: Analysed, analyze: Analyze) -> list[Segment]:
    """The flagged sentences and toxic words, with the words around them; else the beginning."""
    uncivil = [s for s in analysis["incivility"]["sentences"] if s["label"] == "uncivil"]
    uncivil.sort(key=lambda sentence: -sentence["score"])
    spans = {
        mark: [(span["start"], span["end"]) for span in found[:_MOST_MARKS]]
        for mark, found in (("sentence", uncivil), ("words", analysis["toxicity"]["spans"]))
    }
    placed = {"incivility": spans["sentence"], "toxicity": spans["words"]}
    flagged = flags(analysis)
    unplaced = [name for name, label in ABUSE.items() if label in flagged and not placed.get(name)]
    prose = prepare(text, multilingual=analysis.get("language", ENGLISH) != ENGLISH)
    spans["sentence"] += _worst_sentences(prose, unplaced, analyze)
    shown = [(start - _CONTEXT, end + _CONTEXT) for found in spans.values() for start, end in found]
    if not shown:
        # The first sentence of prose, rather than the quotation or the log above it.
        first = next((start for start, _ in prose.sentences), 0)
        shown = [(first, first + _UNMARKED_LENGTH)]

    marks = ["gap"] * len(text)
    for start, end in shown:
        start, end = _to_word_edge(text, start, -1), _to_word_edge(text, end, 1)
        marks[start:end] = [""] * (end - start)
    for mark, found in spans.items():
        for start, end in found:
            marks[start:end] = [mark] * (end - start)
    for start, end in _unread_lines(text, prose):
        marks[start:end] = [m if m in ("gap", "words") else "unread" for m in marks[start:end]]

    runs = []
    for mark, group in groupby(zip(marks, text, strict=True), key=lambda pair: pair[0]):
        stretch = "".join(character for _, character in group)
        if mark != "gap":
            runs.append(Segment(stretch, mark))
        elif stretch.strip():
            runs.append(Segment(" … ", mark))
    return runs


def _unread_lines(text: str, prose: Prose) -> list[tuple[int, int]]:
    """The blocks of lines that hold none of the speaker's own prose."""
    blocks: list[tuple[int, int]] = []
    for line in re.finditer(r".+", text):
        start, end = line.span()
        if line[0].strip() and not prose.text[start:end].strip():
            if blocks and not text[blocks[-1][1] : start].strip():
                start = blocks.pop()[0]
            blocks.append((start, end))
    return blocks


def _worst_sentences(prose: Prose, detectors: list[str], analyze: Analyze) -> list[tuple[int, int]]:
    """For detectors that flag a message without saying where: each one's worst sentence."""
    if not detectors:
        return []
    if len(prose.sentences) < 2:
        return list(prose.sentences)
    results: Sequence[Analysed] = analyze(prose.sentence_texts(), detectors)["results"]
    pairs = list(zip(results, prose.sentences, strict=True))
    return [max(pairs, key=lambda pair: pair[0][name]["score"])[1] for name in detectors]


def _to_word_edge(text: str, offset: int, step: int) -> int:
    offset = min(max(offset, 0), len(text))
    for edge in range(offset, offset + 20 * step, step):
        if edge in (0, len(text)) or text[edge].isspace() or text[edge - 1].isspace():
            return edge
    return offset
