"""From a raw comment to its author's own prose.

A model must read text as it was trained to, so each version of the preparation stays as it is.
tests/text/test_versions.py holds their recorded results.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import punctuation

from comity.text.characters import UNSPACED, plain_characters, render_shortcodes
from comity.text.forums import hide_forum_markup
from comity.text.machine import (
    hide_bare_patches,
    hide_colour_codes,
    hide_identifiers,
    hide_machine_lines_but_remarks,
    hide_references,
)
from comity.text.mail import hide_attributions, hide_mail
from comity.text.masking import blank_matches, sparing
from comity.text.offsets import MappedText, Span
from comity.text.rendering import render_markdown
from comity.text.sentences import split_sentences, trimmed
from comity.text.sentencex_splitter import split_with_sentencex
from comity.text.spelling import Reader, restore_spelling
from comity.text.version_1 import blank_in_place

PREPARATION_VERSION = 3
"""Recorded in each model's manifest. Raise it only for a change that needs retraining."""

_CARRIAGE_RETURN = re.compile("\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Emphasis, table rules and the joints of joined_words. Asterisks inside a word are censorship.
_DECORATION = re.compile(
    r"""[|~^`=_*&+](?:
        (?<=[|~^`=_])[|~^`=_]*
      | (?<=\*)(?<![\w*]\*)\*{0,2}(?!\*) | (?<=\w[\w.,!?:]\*)\*{0,2}(?![\w*])
      | (?<=[A-Za-z][&+])(?=[A-Za-z])
    )""",
    re.X,
)
_UNSPACED_LINE = re.compile(f"^{UNSPACED.pattern}.*", re.M)
_NO_SYMBOLS = str.maketrans(punctuation, " " * len(punctuation))
_MANY_SYMBOLS = 2000
_LONG_PUNCTUATION = re.compile(r"([^\w\s])\1{3,}")


@dataclass(frozen=True, slots=True)
class Prose:
    """What a model reads of a comment, and where each part of that stands in the comment."""

    mapped: MappedText
    bounds: tuple[Span, ...]
    """The sentences, as spans of `text`."""
    sentences: tuple[Span, ...]
    """The same sentences, as spans of the comment."""
    respelled: tuple[Span, ...]
    """Where disguised words stood in `text`. The restored word may be shorter than its span."""

    @property
    def text(self) -> str:
        """The prose, with white space in the place of all that is hidden."""
        return self.mapped.text

    def sentence_texts(self) -> list[str]:
        """Each sentence as a model reads it, with single spaces."""
        return [" ".join(self.text[start:end].split()) for start, end in self.bounds]

    def only(self, sentences: Sequence[int]) -> "Prose":
        """The same prose with just those sentences, so that a model reads no other."""
        bounds = tuple(self.bounds[index] for index in sentences)
        return replace(self, bounds=bounds, sentences=tuple(self.sentences[i] for i in sentences))

    def positions(self, sentence: int) -> list[int]:
        """Where each character of one of `sentence_texts` stands in `text`."""
        text, places = self.text, range(*self.bounds[sentence])
        return [at for at in places if not (text[at].isspace() and text[at - 1].isspace())]


_NO_PROSE = Prose(MappedText(""), (), (), ())


def prepare(text: str, version: int = PREPARATION_VERSION, *, multilingual: bool = False) -> Prose:
    """Keep the prose of a Markdown comment or a mail. Takes time in proportion to its length.

    Version 3 serves every language. Version 2 had a second form for the multilingual model, which
    assumes neither English words nor spaces between words: `multilingual` selects it.
    """
    comment = text
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    if version == 1:
        visible = MappedText(blank_in_place(text))
    else:
        visible = _render(text, version, multilingual or version > 2)
    return finish(visible, comment, version, multilingual=multilingual)


def finish(
    visible: MappedText, comment: str, version: int = 3, *, multilingual: bool = False
) -> Prose:
    """Undo disguises in the text that is to be read of `comment`, and find its sentences."""
    if not visible.text:
        return _NO_PROSE
    reader: Reader = "any" if version > 2 else "other" if multilingual else "english"
    text, respelled = restore_spelling(visible.text, reader)
    text = blank_matches(_DECORATION, hide_identifiers(text))
    text = _LONG_PUNCTUATION.sub(lambda run: run[0][:3].ljust(len(run[0])), text)
    mapped = MappedText(text, visible.rewrites)
    if version < 3:
        found = split_with_sentencex(text, version)
    else:
        found = split_sentences(mapped, comment)
        if len(text) > _MANY_SYMBOLS:
            mapped = mapped.in_place(partial(_without_symbols, sentences=found))
            found = trimmed(mapped.text, found)
    bounds: list[Span] = []
    sentences: list[Span] = []
    for span in found:
        start, end = mapped.original(*span)
        if sentences and start < sentences[-1][1]:
            # The splitter cut through one replacement, such as the three dots of an ellipsis.
            span, start = (bounds.pop()[0], span[1]), sentences.pop()[0]
        bounds.append(span)
        sentences.append((start, end))
    return Prose(mapped, tuple(bounds), tuple(sentences), tuple(sorted(respelled)))


def _without_symbols(text: str, sentences: Sequence[Span]) -> str:
    """Blank the punctuation of sentences that are full of it, if a text has a great deal of them.

    A model spends as long on a bracket as on a word.
    """
    plain = text.translate(_NO_SYMBOLS)
    dense, symbols = [], 0
    for start, end in sentences:
        count = plain.count(" ", start, end) - text.count(" ", start, end)
        if 5 * count > end - start:
            dense.append((start, end, plain[start:end]))
            symbols += count
    return MappedText(text).edit(dense).text if symbols > _MANY_SYMBOLS else text


def _render(comment: str, version: int, multilingual: bool) -> MappedText:
    """From version 2 on, a comment is read as its page shows it."""
    text = MappedText(comment).substitute(_CARRIAGE_RETURN, lambda _: "\n")
    text = render_markdown(text.in_place(hide_bare_patches, hide_attributions), version)
    steps: list[Callable[[str], str]] = [hide_machine_lines_but_remarks, hide_references]
    if multilingual and not text.text.isascii():
        # Or a line would be code for its brackets, and a mention would swallow the words after it.
        steps = [sparing(_UNSPACED_LINE, steps[0]), sparing(UNSPACED, steps[1])]
    text = hide_forum_markup(text).in_place(
        hide_colour_codes, partial(hide_mail, version=version), *steps
    )
    return plain_characters(render_shortcodes(text))
