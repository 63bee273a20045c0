"""The words that a reader sees in what the preparation hid, such as quotations, code and logs.

They are not their author's prose, but no markup may hide abuse without a trace. Whatever did not
reach the prose is looked at, so a new way of hiding text needs no rule here.
"""

import html
import re
from collections.abc import Iterable, Iterator

from comity.text.characters import UNSPACED, plain_characters, render_shortcodes
from comity.text.masking import blank_matches, holds_any
from comity.text.offsets import Edit, MappedText, Span
from comity.text.prose import Prose, finish
from comity.text.rendering import ENTITY, INLINE_TAG
from comity.text.spelling import has_rude_word
from comity.text.word_lists import ENGLISH_ABUSE, FOREIGN_INSULTS

_BLANKS = re.compile(r"\s{3,}")
# Most of what is hidden is white space, markup, mentions and links.
_WORDLESS = re.compile(r"(?:[\s#*_~`[\]()-]|(?:@|https?://)(?:(?![Yy]ou)[!-~])++(?!\S))*+")
_QUOTE_MARKS = re.compile(r"^[ \t>]*>", re.M)
_BOLD_LETTERS = re.compile(r"(\*\*)\w{1,30}(\*\*)")
# Each of these ends a line, so that what it encloses is judged apart from what stands around it.
_MARKUP = re.compile(
    r"""
      </?\w{1,20}(?:>|(?=\s))|<!--|-->|\b(?:alt|title)=["']|["'][ /]*>|"\ \w{1,20}=
    | !\[|\]\(\S{0,300}+|(?:```|~~~)[a-z+]{1,12}$|`+|~~~|\{\{|\}\}|^bq\.|\|
    | \[/?(?:quote|code|img)\b\]?|\{(?:quote|code|noformat)\b\}?
    """,
    re.X | re.M | re.I,
)
_NAME_LIKE_AN_INSULT = re.compile(r"(?<![Yy]ou )(?<!\ba )\b(?:Dick|Cock)\b(?= [A-Z]| {0,3}$)", re.M)

# A word may be disguised, as "sh1t" and "f**k" are, but it has no capital or bracket inside it.
_WORD = (
    r"""(?:[^\W\d_](?:[^\WA-Z_]|['*$@-])*+|[A-Z]{2,}+|(?:\$|@ss|@\$\$)[a-z]*+|[^\w\s\x00-\u2200])"""
)
_END = r"""[*_~"')\]]*+[,.!?:;。、]*+[*_~"')\]]*+"""
_RUN_OF_WORDS = re.compile(
    rf"""(?<![\w./\\@$-]){_WORD}(?![\w(/\\=]|\.\w){_END}"""
    rf"""(?:\ {{1,3}}(?:[-\d]{{1,4}}\ )?[*_~"'(\[]*+{_WORD}(?![\w(/\\=]|\.\w){_END})*+"""
)
_LINE = re.compile(r"\S(?:.*\S)?")
_ONE_WORD = re.compile(rf"[-*_~ ]{{0,4}}{_WORD}[*_~]*+[.!?]*+")
_CODE = re.compile(r"[={}]|;$")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_ADDRESSES_SOMEONE = re.compile(r"\b(?:you|your|yourself|u|ur)\b", re.I)
_JOINED_WORDS = re.compile(r"[A-Za-z]{1,20}(?:[-_./][A-Za-z]{1,20})++")
_JOINTS = str.maketrans("-_./", "    ")
_LETTERS = re.compile(r"[^\W\d_]+")
_SUSPECT_WORDS = ENGLISH_ABUSE.union(FOREIGN_INSULTS, ["u", "ur"])
_SENTENCE_WORDS = 6


def set_aside(comment: str, prose: Prose) -> Prose:
    """The sentences of `comment` that look like words, among all that `prose` leaves out."""
    hidden = [span for span in _hidden(prose) if not _WORDLESS.fullmatch(comment, *span)]
    text = MappedText("")
    if hidden:
        line_ends = comment.replace("\r", " " if "\r\n" in comment else "\n")
        text = _only(MappedText(line_ends), hidden)
        text = text.delete(INLINE_TAG).substitute(ENTITY, html.unescape)
        bold = _BOLD_LETTERS.finditer(text.text)
        text = text.edit(Edit(*found.span(mark)) for found in bold for mark in (1, 2))
        marked = plain_characters(render_shortcodes(text))
        text = marked.in_place(_without_markup)
        text = _only(text, _words(text.text, marked.text))
    return finish(text, comment)


def _hidden(prose: Prose) -> list[Span]:
    """What was blanked, and what was dropped or gave way to something shorter."""
    blanks = (prose.mapped.original(*run.span()) for run in _BLANKS.finditer(prose.text))
    return sorted((*blanks, *prose.mapped.shortened()))


def _only(text: MappedText, spans: Iterable[Span]) -> MappedText:
    """Keep the spans, given in order of their starts. Only neighbouring lines stay neighbours."""
    edits, done = [], 0
    for start, end in spans:
        if start > done:
            between = text.text[done:start]
            if between.count("\n") != 1 or not between.isspace():
                edits.append(Edit(done, start, "\n\n"))
        done = max(done, end)
    return text.edit([*edits, Edit(done, len(text.text))])


def _without_markup(text: str) -> str:
    if holds_any(text, "Dick", "Cock"):
        text = blank_matches(_NAME_LIKE_AN_INSULT, text)
    text = blank_matches(_QUOTE_MARKS, text)
    return _MARKUP.sub(lambda markup: "\n" * len(markup[0]), text)


def _words(text: str, marked: str) -> Iterator[Span]:
    """Lines of words. Of code and logs, just the words that might be abuse, and each just once.

    `marked` is the same text with its markup.
    """
    seen = set()
    for line in _LINE.finditer(text):
        # The lines of a log often differ in their numbers alone.
        if (shape := line[0].translate(_NO_DIGITS)) in seen:
            continue
        seen.add(shape)
        runs = list(_RUN_OF_WORDS.finditer(text, *line.span()))
        phrases = [run for run in runs if " " in run[0] or UNSPACED.search(run[0])]
        is_words = 5 * sum(len(run[0]) for run in phrases) >= 4 * len(shape)
        if is_words and not _CODE.search(shape):
            yield line.span()
        elif _ONE_WORD.fullmatch(line[0]):
            # A lone word of code is nearly always a name, on which a model's score means little.
            is_quoted = ">" in marked[max(0, line.start() - 2) : line.start()]
            if is_quoted or not line[0].isascii() or _is_rude(line[0]):
                yield line.span()
        else:
            joined = _JOINED_WORDS.finditer(text, *line.span()) if "you" in shape.lower() else ()
            found = (*filter(_may_be_abuse, phrases), *filter(_is_insult, joined))
            yield from sorted(run.span() for run in found)


def _is_sentence(run: re.Match[str]) -> bool:
    return len(set(run[0].split())) >= _SENTENCE_WORDS or not run[0].isascii()


def _may_be_abuse(run: re.Match[str]) -> bool:
    return _is_sentence(run) or _is_rude(run[0])


def _is_rude(words: str) -> bool:
    """Whether they hold a rude word, or address their reader."""
    plain = _LETTERS.findall(words.lower())
    return not _SUSPECT_WORDS.isdisjoint(plain) or has_rude_word(words)


def _is_insult(name: re.Match[str]) -> bool:
    """Whether a path, a link or a mention spells out an insult to its reader."""
    words = name[0].translate(_JOINTS)
    return bool(_ADDRESSES_SOMEONE.search(words)) and has_rude_word(words)
