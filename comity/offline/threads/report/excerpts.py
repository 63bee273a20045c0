"""Cutting a message down to the sentences that are responsible for its flags, the worst first."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from comity.api.texts import Analysis, worst_first
from comity.text import prepare
from comity.threads.scores import ABUSE, Analysed, flags

Analyze = Callable[[Sequence[str], Sequence[str]], Analysis]
"""Scores texts with the named detectors."""
Span = tuple[int, int]

_CONTEXT = 70
_LONGEST_PASSAGE = 400
_MOST_PASSAGES = 4


class Segment(NamedTuple):
    """A stretch of a message, and how to show it.

    `mark` is "sentence" or "words" where flagged, "gap" for an omission, "unread" for lines of
    quotation, code and the like, or "".
    """

    text: str
    mark: str


def excerpt(text: str, analysis: Analysed, analyze: Analyze) -> list[Segment]:
    """The flagged sentences and abusive words, with the words around them; else the beginning."""
    prose = prepare(text)
    uncivil = [s for s in analysis["incivility"]["sentences"] if s["label"] == "uncivil"]
    abusive = [*analysis["toxicity"]["spans"], *analysis.get("quoted_spans", ())]
    sentences, words = ([(s["start"], s["end"]) for s in found] for found in (uncivil, abusive))
    if flags(analysis) and prose.sentences:
        # A message has one severity, so its sentences are scored again to find the worst.
        results = analyze(prose.sentence_texts(), list(ABUSE))["results"]
        ranked = sorted(zip(map(worst_first, results), prose.sentences, strict=True))
        marked = {*sentences, ranked[0][1]}
        sentences = [span for _, span in ranked if span in marked]
    # Without a mark, show the first sentence of prose, not the quotation or the log above it.
    first = next((start for start, _ in prose.sentences), 0)
    context = _CONTEXT if len(sentences or words) == 1 else 0
    passages: list[Span] = []
    for start, end in [*sentences, *words] or [(first, first + _LONGEST_PASSAGE)]:
        if end - start > _LONGEST_PASSAGE:
            start = max(start, next((s for s, _ in words if start <= s < end), 0) - _CONTEXT)
            end = start + _LONGEST_PASSAGE
        if len(passages) < _MOST_PASSAGES and not any(a <= start < b for a, b in passages):
            passages.append(
                (_word_edge(text, start - context, -1), _word_edge(text, end + context))
            )

    marks = {"words": words, "unread": list(_unread_lines(text, prose.text)), "sentence": sentences}
    segments, shown_to = [], 0
    for start, end in passages:
        is_gap = start < shown_to or text[shown_to:start].strip()
        segments += [Segment(" … ", "gap")] * bool(is_gap)
        segments += _marked(text, start if is_gap or not segments else shown_to, end, marks)
        shown_to = end
    return segments + [Segment(" … ", "gap")] * bool(text[shown_to:].strip())


def _marked(text: str, start: int, end: int, marks: dict[str, list[Span]]) -> Iterator[Segment]:
    """One passage. Where marks overlap, the first of `marks` wins."""
    near = [(a, b, mark) for mark in marks for a, b in marks[mark] if a < end and b > start]
    edges = sorted({start, end} | {min(max(at, start), end) for *span, _ in near for at in span})
    pieces = [(next((m for a, b, m in near if a <= i < b), ""), i, j) for i, j in pairwise(edges)]
    for mark, group in groupby(pieces, key=lambda piece: piece[0]):
        yield Segment("".join(text[i:j] for _, i, j in group), mark)


def _unread_lines(text: str, prose: str) -> Iterator[Span]:
    """The blocks of lines that hold none of the speaker's own prose."""
    lines = (line.span() for line in re.finditer(r".+", text) if line[0].strip())
    for is_read, group in groupby(lines, key=lambda line: bool(prose[slice(*line)].strip())):
        if not is_read:
            block = list(group)
            yield block[0][0], block[-1][1]


def _word_edge(text: str, offset: int, step: int = 1) -> int:
    offset = min(max(offset, 0), len(text))
    for edge in range(offset, offset + 20 * step, step):
        if edge in (0, len(text)) or text[edge].isspace() or text[edge - 1].isspace():
            return edge
    return offset
