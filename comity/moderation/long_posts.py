"""Scoring a post that is over the limit for one text.

A platform cannot be asked to send less. Refusing would let a pasted log hide the abuse beside it,
and GitLab switches a webhook off after a few refusals.
"""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any, cast

from comity.api.limits import MAX_TEXT_BYTES
from comity.api.models import joined_versions
from comity.api.texts import Analysis
from comity.detectors.merging import merge_results
from comity.serving.gateway import Gateway
from comity.text import Prose, prepare
from comity.text.offsets import Edit, MappedText
from comity.text.set_aside import set_aside

_JOINT = "\n\n"


def cut(prose: Prose, max_characters: int, mark: str = "") -> Iterator[MappedText]:
    """At least one piece of whole sentences, without the code, logs and quotes between them.

    Each sentence is a paragraph that begins with `mark`. Offsets map back to the post.
    """
    one_line = prose.mapped.in_place(lambda text: text.replace("\n", " "))
    gaps: list[Edit] = []
    size = done = 0
    for start, end in prose.bounds:
        if gaps and size + len(mark) + end - start > max_characters:
            yield one_line.edit([*gaps, Edit(done, len(prose.text))])
            gaps, size = [], 0
        gaps.append(Edit(done, start, _JOINT + mark) if gaps else Edit(0, start, mark))
        size += len(mark) + end - start + len(_JOINT)
        done = end
    yield one_line.edit([*gaps, Edit(done, len(prose.text))])


def _pieces(post: str, max_characters: int) -> Iterator[MappedText]:
    """The post is prepared whole, so a cut never turns code into prose.

    The words of its quotations and code follow as quotations, so that abuse in them is noticed.
    """
    prose = prepare(post)
    yield from cut(prose, max_characters)
    if (quoted := set_aside(post, prose)).bounds:
        yield from cut(quoted, max_characters, "> ")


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
    for piece in await asyncio.to_thread(list, _pieces(post, MAX_TEXT_BYTES // 4)):
        analysis = await gateway.analyze([piece.text], detectors, **options)
        results.append(_moved(cast(dict[str, Any], analysis["results"][0]), piece))
        models.append(analysis["models"])
    return {"results": [merge_results(results)], "models": joined_versions(models)}


def _moved(result: dict[str, Any], piece: MappedText) -> dict[str, Any]:
    sentences = result.get("incivility", {}).get("sentences", [])
    toxic = result.get("toxicity", {}).get("spans", [])
    for span in (*sentences, *toxic, *result.get("quoted_spans", [])):
        span["start"], span["end"] = piece.original(span["start"], span["end"])
    return result
