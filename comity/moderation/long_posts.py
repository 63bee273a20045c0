"""Scoring a post that is over the limit for one text.

A platform cannot be asked to send less. Refusing would let a pasted log hide the abuse beside it,
and GitLab switches a webhook off after a few refusals.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, cast

from comity.api.limits import MAX_TEXT_BYTES
from comity.api.models import joined_versions
from comity.api.texts import Analysis
from comity.detectors.merging import merge_results
from comity.serving.gateway import Gateway
from comity.text import Prose, prepare
from comity.text.offsets import Span
from comity.text.set_aside import set_aside

_JOINT = "\n\n"


class Piece:
    """Sentences of a post, without the code, logs and quotes that stood between them."""

    def __init__(self, prose: Prose, sentences: Sequence[Span], mark: str) -> None:
        self.mark = mark
        texts = [mark + prose.text[start:end].replace("\n", " ") for start, end in sentences]
        self.text = _JOINT.join(texts)
        self._starts = list(accumulate((len(text) + len(_JOINT) for text in texts), initial=0))
        self._prose, self._sentences = prose, sentences

    def in_post(self, start: int, end: int) -> Span:
        """Where a span of `text` is in the post."""
        return self._prose.mapped.original(self._position(start), self._position(end - 1) + 1)

    def _position(self, offset: int) -> int:
        index = bisect_right(self._starts, offset) - 1
        start, end = self._sentences[index]
        return min(start + max(0, offset - self._starts[index] - len(self.mark)), end - 1)


def cut(post: str, max_characters: int) -> Iterator[Piece]:
    """At least one piece. The post is prepared whole, so a cut never turns code into prose.

    The words of its quotations and code follow as quotations, so that abuse in them is noticed.
    """
    prose = prepare(post)
    yield from _pieces(prose, max_characters, "")
    if (quoted := set_aside(post, prose)).bounds:
        yield from _pieces(quoted, max_characters, "> ")


def _pieces(prose: Prose, max_characters: int, mark: str) -> Iterator[Piece]:
    sentences: list[Span] = []
    size = 0
    for start, end in prose.bounds:
        if sentences and size + len(mark) + end - start > max_characters:
            yield Piece(prose, sentences, mark)
            sentences, size = [], 0
        sentences.append((start, end))
        size += len(mark) + end - start + len(_JOINT)
    yield Piece(prose, sentences, mark)


async def analyze_post(
    gateway: Gateway, post: str, detectors: Sequence[str], **options: Any
) -> Analysis:
    """One result for a text of any length. As in any long text, the worst part decides.

    `options` are those of `Gateway.analyze`.
    """
    if len(post.encode()) <= MAX_TEXT_BYTES:
        return await gateway.analyze([post], detectors, **options)
    results, models = [], []
    # A character takes up to four bytes.
    for piece in await asyncio.to_thread(list, cut(post, MAX_TEXT_BYTES // 4)):
        analysis = await gateway.analyze([piece.text], detectors, **options)
        results.append(_moved(cast(dict[str, Any], analysis["results"][0]), piece))
        models.append(analysis["models"])
    return {"results": [merge_results(results)], "models": joined_versions(models)}


def _moved(result: dict[str, Any], piece: Piece) -> dict[str, Any]:
    sentences = result.get("incivility", {}).get("sentences", [])
    toxic = result.get("toxicity", {}).get("spans", [])
    for span in (*sentences, *toxic, *result.get("quoted_spans", [])):
        span["start"], span["end"] = piece.in_post(span["start"], span["end"])
    return result
