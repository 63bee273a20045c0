"""Reducing characters to what a reader takes them for. Emoji are kept, each as a word."""

import re
import unicodedata
from functools import lru_cache

import emoji

from comity.text.offsets import MappedText

UNSPACED = re.compile("[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff01-\uff9f]+")
"""Thai, Lao, Chinese, Japanese and Korean: no space need part them from the next word."""

_PUNCTUATION = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "´": "'"}
# Scripts without spaces put none after a full stop, and the sentence splitter needs one.
_WIDE_STOPS = {"。": "。 ", "！": "! ", "？": "? "}
_STYLED_LETTER = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:SQUARED|CIRCLED) LATIN CAPITAL LETTER) ([A-Z])"
)
_NOT_PLAIN = re.compile(r"[^\x20-\x7e\n\t]")
_DECOMPOSED = re.compile("[^\n][\u0300-\u036f\u1160-\u11ff\u3099\u309a]{1,4}")
# Variation selectors, skin tones, and the sign that gives an emoji a gender.
_MODIFIER = re.compile("\u200d[♀♂]|[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff\u034f\u0334-\u0338\u20e3]")
_REPEATED_EMOJI = re.compile(r"( [^\w\s\x00-\x7f] )(?:\s?\1)+")
_SHORTCODE = re.compile(r":(?<![\w:]:)[a-z0-9_+-]{2,40}:(?::[a-z0-9_+-]{2,40}:){0,9}(?!\w)")


def is_emoji(character: str) -> bool:
    """Whether one character is a picture. The copyright and trade mark signs are not."""
    return character > "\u2200" and character in emoji.EMOJI_DATA


def render_shortcodes(text: MappedText) -> MappedText:
    """Turn ":tada:" into the emoji that a platform shows for it."""
    return text.substitute(_SHORTCODE, lambda code: emoji.emojize(code, language="alias"))


def plain_characters(text: MappedText) -> MappedText:
    """Fold styled letters and quotes, drop what is invisible, and blank other symbols."""
    if text.text.isascii():
        return text.substitute(_NOT_PLAIN, _plain)
    text = text.delete(_MODIFIER)
    text = text.substitute(_DECOMPOSED, lambda letters: unicodedata.normalize("NFC", letters))
    return text.substitute(_NOT_PLAIN, _plain).substitute(_REPEATED_EMOJI, lambda run: run[:3])


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    if known := _PUNCTUATION.get(character) or _WIDE_STOPS.get(character):
        return known
    if styled := _STYLED_LETTER.fullmatch(unicodedata.name(character, "")):
        return styled[1].lower()
    if is_emoji(character):
        return f" {character} "
    category = unicodedata.category(character)
    if category == "Cf":
        return ""
    if category[0] in "CZ" or category == "Sk":
        return " "
    folded = unicodedata.normalize("NFKC", character)
    if category == "So":
        return folded if len(folded) == 1 and folded.isalpha() else " "
    # A few ligatures unfold to whole phrases, which would multiply a request's size.
    return folded if len(folded) <= 3 else character
