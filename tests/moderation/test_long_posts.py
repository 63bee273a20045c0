"""Cutting a long post into pieces, and putting their results together."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from comity.detectors.analyzer import Analyzer
from comity.moderation import long_posts
from comity.text import prepare
from tests.integrations.callers import ABUSIVE, CALM

PARTS = ["Good 🙂 work.", "It is `slow` here", "> quoted", "```", "\n", "\r\n", "\n\n", " "]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join), st.integers(1, 80))
def test_pieces_hold_every_sentence_once_and_know_where_it_stood(post, size):
    found = []
    for piece in long_posts.cut(prepare(post), size):
        sentences = piece.text.split("\n\n") if piece.text else []
        assert len(piece.text) <= size or len(sentences) == 1
        start = 0
        for sentence in sentences:
            found.append(piece.original(start, start + len(sentence)))
            start += len(sentence) + 2

    assert tuple(found) == prepare(post).sentences


class SmallGateway:
    """The real models, with a limit of 200 bytes on a text."""

    def __init__(self):
        self.analyzer = Analyzer()

    async def analyze(self, texts, detectors):
        assert len(texts[0].encode()) <= 200
        return self.analyzer.analyze(texts, detectors)


def test_quoted_abuse_is_pointed_out_where_it_stands(monkeypatch):
    monkeypatch.setattr(long_posts, "MAX_TEXT_BYTES", 200)
    post = "\n\n".join([CALM] * 8 + [f"> {ABUSIVE}", CALM])

    work = long_posts.analyze_post(SmallGateway(), post, ["incivility"])
    (result,) = asyncio.run(work)["results"]

    assert (result["flagged"], result["warnings"]) == (False, ["quoted_abuse"])
    assert [post[span["start"] : span["end"]] for span in result["quoted_spans"]] == [ABUSIVE]


def test_the_worst_piece_decides_and_every_piece_is_highlighted(monkeypatch):
    monkeypatch.setattr(long_posts, "MAX_TEXT_BYTES", 200)
    post = "\n\n> quoted\n\n".join([CALM, ABUSIVE, CALM, ABUSIVE, CALM])

    work = long_posts.analyze_post(SmallGateway(), post, ["incivility", "toxicity"])
    (result,) = asyncio.run(work)["results"]

    uncivil = [s for s in result["incivility"]["sentences"] if s["label"] == "uncivil"]
    toxic = " ".join(post[span["start"] : span["end"]] for span in result["toxicity"]["spans"])
    assert (result["incivility"]["label"], result["toxicity"]["label"]) == ("uncivil", "toxic")
    assert [post[s["start"] : s["end"]] for s in uncivil].count(ABUSIVE) == 2
    assert toxic.count("fucking") == 2 and result["warnings"] == []
