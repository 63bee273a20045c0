"""Cutting a message down to the sentences that are responsible for its flags."""

from itertools import groupby
from typing import NamedTuple

from comity.threads.scores import Analysed

_CONTEXT = 70
_UNMARKED_LENGTH = 400
_MOST_MARKS = 8


class Run(NamedTuple):
    """A stretch of a message. `mark` is "uncivil", "toxic", "gap" for an omission, or ""."""

    text: str
    mark: str


def excerpt(text: str, analysis: Analysed) -> list[Run]:
    """Uncivil sentences and toxic spans with the words around them; else the beginning."""
    sentences = analysis["incivility"]["sentences"]
    uncivil = [sentence for sentence in sentences if sentence["label"] == "uncivil"]
    uncivil.sort(key=lambda sentence: -sentence["score"])
    spans = {"uncivil": uncivil[:_MOST_MARKS], "toxic": analysis["toxicity"]["spans"][:_MOST_MARKS]}
    shown = [
        (s["start"] - _CONTEXT, s["end"] + _CONTEXT) for found in spans.values() for s in found
    ]
    if not shown:
        # The first sentence of prose, rather than the quotation or the log above it.
        first = sentences[0]["start"] if sentences else 0
        shown = [(first, first + _UNMARKED_LENGTH)]

    marks = ["gap"] * len(text)
    for start, end in shown:
        start, end = _to_word_edge(text, start, -1), _to_word_edge(text, end, 1)
        marks[start:end] = [""] * (end - start)
    for mark, found in spans.items():
        for span in found:
            marks[span["start"] : span["end"]] = [mark] * (span["end"] - span["start"])

    runs = []
    for mark, group in groupby(zip(marks, text, strict=True), key=lambda pair: pair[0]):
        stretch = "".join(character for _, character in group)
        if mark != "gap":
            runs.append(Run(stretch, mark))
        elif stretch.strip():
            runs.append(Run(" … ", mark))
    return runs


def _to_word_edge(text: str, offset: int, step: int) -> int:
    offset = min(max(offset, 0), len(text))
    for edge in range(offset, offset + 20 * step, step):
        if edge in (0, len(text)) or text[edge].isspace() or text[edge - 1].isspace():
            return edge
    return offset
