"""Cutting sentences into the windows that an encoder reads, in training and in serving."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizers import Tokenizer

from comity.text import Prose
from comity.text.offsets import Span


class Segment(NamedTuple):
    """The tokens `start:end` of a window: all or part of one sentence."""

    sentence: int
    start: int
    end: int
    skipped: int
    """How many of the sentence's tokens come before this part."""


class Window(NamedTuple):
    """Token ids, including the opening and closing token, and the sentences among them."""

    ids: list[int]
    segments: list[Segment]


@dataclass(frozen=True)
class WindowCutter:
    """Turns prose into windows of at most `max_tokens` tokens."""

    tokenizer: Tokenizer
    max_tokens: int
    opening_id: int
    closing_id: int

    @classmethod
    def of(cls, tokenizer: Tokenizer, max_tokens: int) -> "WindowCutter":
        """Take over `tokenizer`, which must wrap a text in one opening and one closing token."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A comment that spells out "[SEP]" is text like any other.
        tokenizer.encode_special_tokens = True
        opening_id, closing_id = tokenizer.encode("").ids
        return cls(tokenizer, max_tokens, opening_id, closing_id)

    def cut(self, sentences: Sequence[str], first: int = 0) -> list[Window]:
        """Cover every token of every sentence exactly once. They are numbered from `first`."""
        encode = self.tokenizer.encode
        return self.pack([encode(text, add_special_tokens=False).ids for text in sentences], first)

    def token_spans(self, prose: Prose, sentence: int) -> list[Span]:
        """Where each token of one sentence stands in `prose.text`."""
        kept = prose.positions(sentence)
        read = " ".join(prose.text[slice(*prose.bounds[sentence])].split())
        encoding = self.tokenizer.encode(read, add_special_tokens=False)
        return [
            (kept[min(first, last - 1)], kept[last - 1] + 1) for first, last in encoding.offsets
        ]

    def pack(self, sentences: Sequence[list[int]], first: int = 0) -> list[Window]:
        """Fill windows from each sentence's token ids; an over-long one is cut in equal parts."""
        room = self.max_tokens - 2
        windows: list[Window] = []
        for sentence, ids in enumerate(sentences, first):
            if not ids:
                continue
            parts = -(-len(ids) // room)
            size = -(-len(ids) // parts)
            for skipped in range(0, len(ids), size):
                part = ids[skipped : skipped + size]
                if not windows or len(windows[-1].ids) - 1 + len(part) > room:
                    windows.append(Window([self.opening_id], []))
                window = windows[-1]
                start = len(window.ids)
                window.segments.append(Segment(sentence, start, start + len(part), skipped))
                window.ids.extend(part)
        for window in windows:
            window.ids.append(self.closing_id)
        return windows
