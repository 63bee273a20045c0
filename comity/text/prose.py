"""From a raw comment to its author's own prose."""

import re
from dataclasses import dataclass

from comity.text.machine import (
    hide_colour_codes,
    hide_identifiers,
    hide_machine_lines,
    hide_references,
)
from comity.text.mail import hide_mail
from comity.text.markdown import hide_markdown
from comity.text.masking import Span, blank_matches
from comity.text.sentences import split_sentences
from comity.text.spelling import restore_spelling, simplify_characters

PREPARATION_VERSION = 1
"""Recorded in each model's manifest. Raise it only for a change that needs retraining."""

_SURROGATE = re.compile("[\ud800-\udfff]")
# Emphasis, table rules and the joints of joined_words. Asterisks inside a word are censorship.
_DECORATION = re.compile(
    r"[|~^`=_]+|(?<![\w*])\*{1,3}(?!\*)|(?<=\w[\w.,!?:])\*{1,3}(?![\w*])"
    r"|(?<=[A-Za-z])[&+](?=[A-Za-z])"
)
_LONG_PUNCTUATION = re.compile(r"([^\w\s])\1{3,}")


@dataclass(frozen=True, slots=True)
class Prose:
    """A comment with all that is not prose blanked; every offset is also one in the original."""

    text: str
    sentences: tuple[Span, ...]
    respelled: tuple[Span, ...]
    """Where disguised words stood. The restored word may be shorter than its span."""

    def sentence_texts(self) -> list[str]:
        """Each sentence as a model reads it, with single spaces."""
        return [" ".join(self.text[start:end].split()) for start, end in self.sentences]


def prepare(text: str) -> Prose:
    """Keep the prose of a Markdown comment or a mail. Takes time in proportion to its length."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    text, carriage_returns = _drop_carriage_returns(text)
    text = hide_machine_lines(hide_mail(hide_colour_codes(hide_markdown(text))))
    text = _restore_length(simplify_characters(hide_references(text)), carriage_returns)
    text, respelled = restore_spelling(text)
    text = blank_matches(_DECORATION, hide_identifiers(text))
    text = _LONG_PUNCTUATION.sub(lambda run: run[0][:3].ljust(len(run[0])), text)
    sentences = split_sentences(text)
    return Prose(text, tuple(sentences), tuple(sorted(respelled)))


def _drop_carriage_returns(text: str) -> tuple[str, list[int]]:
    """Let line patterns see plain line feeds; also return where the dropped characters stood."""
    if "\r" not in text:
        return text, []
    positions = [match.start() for match in re.finditer("\r\n", text)]
    return text.replace("\r\n", "\n").replace("\r", "\n"), positions


def _restore_length(text: str, positions: list[int]) -> str:
    if not positions:
        return text
    cuts = [0, *(position - dropped for dropped, position in enumerate(positions)), len(text)]
    return " ".join(text[start:end] for start, end in zip(cuts, cuts[1:], strict=False))
