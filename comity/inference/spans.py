"""From marked tokens to spans that a reader would highlight."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from comity.text import Prose
from comity.text.characters import UNSPACED
from comity.text.offsets import Span
from comity.text.rendering import CODE_WORD


def word_spans(prose: Prose, tokens: Sequence[Span]) -> list[Span]:
    """Widen ordered tokens to whole words, disguised ones included, and join neighbours.

    The tokens are spans of `prose.text`, and the result is spans of the comment.
    """
    text = prose.text
    spans: list[Span] = []
    for start, end in tokens:
        covered = spans[-1][1] if spans else 0
        while start < end - 1 and text[start].isspace():
            start += 1
        if end <= covered or _is_inline_code(prose, start):
            continue
        while start > covered and _is_one_word(text[start - 1 : start + 1]):
            start -= 1
        while end < len(text) and _is_one_word(text[end - 1 : end + 1]):
            end += 1
        before = bisect_right(prose.respelled, (start, len(text)))
        if before and prose.respelled[before - 1][1] > start:
            first, last = prose.respelled[before - 1]
            start, end = first, max(end, last)
        if spans and start <= covered + 1:
            start = spans.pop()[0]
        spans.append((start, end))
    return _joined(prose.mapped.original(*span) for span in spans)


def _is_inline_code(prose: Prose, start: int) -> bool:
    """Whether the word at `start` only stands in for code, which is never to blame."""
    if not prose.text.startswith(CODE_WORD, start):
        return False
    first, last = prose.mapped.original(start, start + 1)
    return last - first > 1


def _is_one_word(pair: str) -> bool:
    """Without spaces a whole clause would pass for a word, so tokens are not widened there."""
    return pair.isalnum() and (pair.isascii() or not UNSPACED.search(pair))


def _joined(spans: Iterable[Span]) -> list[Span]:
    """Two spans of the prose can come from one place, such as a run of emoji shortcodes."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
