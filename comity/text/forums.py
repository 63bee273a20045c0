"""Hiding the quotations, code and markup of BBCode (Discourse, phpBB) and of Jira."""

import re
from collections.abc import Iterator

from comity.text.masking import blank, blank_matches, holds_any
from comity.text.offsets import MappedText, Span

_BLOCK_TAG = re.compile(
    r"\[(?P<closes>/)?(?P<bbcode>quote|code|img)(?:[= ][^\]\n]{0,200})?\]"
    r"|\{(?P<jira>quote|code|noformat)(?::[^}\n]{0,200})?\}",
    re.I,
)
_STYLE_TAG = re.compile(
    r"\[(?:(?:url|color|size|details)=[^\]\n]{0,500}|/(?:[bius]|url|color|size|details))\]"
    r"|\[([bius])\](?=[^\n]{0,300}?\[/\1\])|\{color(?::[#\w]{1,20})?\}",
    re.I,
)
_JIRA_HEADING = re.compile(r"h[1-6]\. ")
_JIRA_MARKUP = re.compile(r"^bq\. .*|^h[1-6]\. |\[~[\w.:-]{1,80}\]|\{\{[^{}\n]{1,200}\}\}", re.M)


def hide_forum_markup(text: MappedText) -> MappedText:
    """A block that is never closed hides nothing."""
    if not holds_any(text.text, "[", "{", "bq. ") and not _JIRA_HEADING.search(text.text):
        return text
    text = text.in_place(lambda source: blank(source, _blocks(source))).delete(_STYLE_TAG)
    return text.in_place(lambda source: blank_matches(_JIRA_MARKUP, source))


def _blocks(text: str) -> Iterator[Span]:
    """BBCode's blocks nest. Jira's close with the tag that opened them."""
    opened: dict[str, list[int]] = {}
    for tag in _BLOCK_TAG.finditer(text):
        starts = opened.setdefault(tag[0][0] + (tag["bbcode"] or tag["jira"]).lower(), [])
        if starts and (tag["closes"] or tag["jira"]):
            yield starts.pop(), tag.end()
        elif not tag["closes"]:
            starts.append(tag.start())
