"""Hiding machine text that was pasted without fences: logs, patches, code, URLs and names."""

import re
from collections.abc import Iterator

from comity.text.masking import blank, blank_matches, holds_any
from comity.text.offsets import Span

_LOG_LINE = re.compile(
    r"""
      \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d | \[?\d\d:\d\d:\d\d\b
    | \[\ *\d+\.\d{3,}\] | [A-Z][a-z]{2}\ +\d\d?\ \d\d:\d\d:\d\d | [IWEF]\d{4}\ \d\d:\d\d
    | \[(?i:trace|debug|info|warn|warning|error|fatal|critical)\ ?\]
    | (?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)(?::|\ +[\[\d]|\ +[\w]+[.:])
    | (?:fatal|panic|error(?:\[\w+\])?|warning):\  | npm\ (?:ERR!|WARN|error)
    | Traceback\ \(most\ recent | File\ "[^"]+",\ line\ \d
    | (?:Caused\ by:\ )?[\w.]+(?:Error|Exception):
    | Exception\ in\ thread | at\ [\w.$<>]+\ ?\(\S*(?::\d+|Native\ Method|Unknown\ Source)\)
    | at\ \S+:\d+:\d+ | \#\d+\ +0x[0-9a-f]+
    | [\w./\\-]+\.\w{1,4}:\d+(?::\d+)?:\ (?:error|warning|note)
    | \$\ [a-z./] | \w+@[\w.-]+:\S*[$\#]\  | \#include\ *[<"] | \#define\ [A-Z_]
    | diff\ --git\  | index\ [0-9a-f]+\.\.[0-9a-f]+ | (?:---|\+\+\+)\ (?:[ab]/|/dev/null)
    """,
    re.X,
)
_CODE_LINE = re.compile(
    r"[^\n]*(?:[)\]\w\"'];|\) ?\{|=> ?\{)$|[\])};]+$|[\w.\[\]]+ [-+:]?= \S|[\w.]+\(.*\)$"
    r"|def \w+\(.*:$"
)
_CODE_MARK = re.compile(r"[=(){}]")
_STRING = re.compile(r'"[^"\n]*"|\'[^\'\n]*\'')
_RUN_OF_WORDS = re.compile(r"(?:(?<!\S)[A-Za-z']+[,.!?]? +){4}")
_HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
# A longer line that opens like a log is usually a whole message whose line breaks were lost.
_MAX_MACHINE_LINE = 500

_PLAIN_WORDS = re.compile(r"\s*(?:[A-Za-z][A-Za-z'’*-]*[,.!?]*(?: +|$)){3,}")
_PERSONAL = re.compile(r"\b(?:I|i|[Yy]ou|your|yourself|we|my|this|these|who|whoever)\b")
_SIGNED_LINES = re.compile(r"^[-+].*(?:\n(?:[-+\t]| [ \t]).*)+", re.M)
_CHANGED_CODE = re.compile(r"[-+](?:\t|\s*(?://|/\*|# )|.*(?:[)\]];|[{}]|\*/| = .*|\w\(.*\):?)$)")

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_URL = re.compile(r"\b(?:https?://|ftp://|git://|ssh://|file://|www\.)[^\s<>]*[^\s<>.,;:!?)'\"]")
_ADDRESS_OR_MENTION = re.compile(
    r"<?(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}>?"
    r"|(?<![\w@$*#!%&])@[A-Za-z0-9][\w-]{0,38}(?:/[\w-]{1,60}|\[bot\])?"
)
_PATH = re.compile(r"(?<![\w./~-])(?:[~.]{0,2}(?:/[\w.-]+){2,}|(?:[\w.-]+/)+[\w-]+\.[a-z]{1,4}\b)")
_DIGIT_BY_A_LETTER = re.compile(r"[0-9](?:[A-Za-z]|(?<=[A-Za-z][0-9]))")
_IDENTIFIER = re.compile(r"\b(?=(?:[A-Za-z]*\d){3})(?=\d*[A-Za-z])[A-Za-z0-9]{7,}\b")


def hide_colour_codes(text: str) -> str:
    """Blank a terminal's escape sequences."""
    return blank_matches(_COLOUR_CODE, text) if "\x1b" in text else text


def hide_machine_lines(text: str) -> str:
    """Blank lines of logs, stack traces, patches and code. The length does not change."""
    return blank(text, _machine_lines(text))


def hide_machine_lines_but_remarks(text: str) -> str:
    """The same, but keep a lone line that opens like a log and goes on like a person."""
    if not (lines := set(_machine_lines(text))):
        return text
    starts, ends = {start for start, _ in lines}, {end for _, end in lines}
    lone = {(start, end) for start, end in lines if start - 1 not in ends and end + 1 not in starts}
    remarks = {(start, end) for start, end in lone if _is_remark(text[start:end].strip())}
    return blank(text, lines - remarks)


def hide_bare_patches(text: str) -> str:
    """Blank runs of added and removed lines that were pasted without a hunk's header."""
    if not holds_any(text, "\n-", "\n+", "\n\t", "\n "):
        return text
    return blank(text, [run.span() for run in _SIGNED_LINES.finditer(text) if _is_patch(run[0])])


def hide_references(text: str) -> str:
    """Blank URLs, mail addresses, mentions and file paths."""
    if "://" in text or "www." in text:
        text = blank_matches(_URL, text)
    if "@" in text:
        text = blank_matches(_ADDRESS_OR_MENTION, text)
    return blank_matches(_PATH, text) if "/" in text else text


def hide_identifiers(text: str) -> str:
    """Blank hashes and random ids, whose pieces would otherwise be read as words."""
    return blank_matches(_IDENTIFIER, text) if _DIGIT_BY_A_LETTER.search(text) else text


def _machine_lines(text: str) -> Iterator[Span]:
    start = 0
    old_lines = new_lines = 0
    in_traceback = False
    for line in text.split("\n"):
        content = line.strip()
        if hunk := _HUNK.match(line):
            old_lines, new_lines = int((hunk[1] or "1")[:6]), int((hunk[2] or "1")[:6])
            machine = True
        elif (old_lines > 0 or new_lines > 0) and line[:1] in " +-":
            old_lines -= line[:1] != "+"
            new_lines -= line[:1] != "-"
            machine = True
        else:
            old_lines = new_lines = 0
            machine = (in_traceback and line[:1].isspace()) or _is_machine_line(content)
            in_traceback = machine and content.startswith('File "')
        if machine:
            yield start, start + len(line)
        start += len(line) + 1


def _is_machine_line(line: str) -> bool:
    if not line or len(line) > _MAX_MACHINE_LINE:
        return False
    if _LOG_LINE.match(line):
        return True
    if not _CODE_MARK.search(line) or not _CODE_LINE.match(line):
        return False
    return not _RUN_OF_WORDS.search(_STRING.sub("", line))


def _is_remark(line: str) -> bool:
    opening = _LOG_LINE.match(line)
    rest = line[opening.end() :] if opening else ""
    return bool(_PERSONAL.search(rest) and _PLAIN_WORDS.fullmatch(rest))


def _is_patch(run: str) -> bool:
    """A list has signs too, so the lines must also look like code."""
    changed = [line for line in run.split("\n") if line[0] in "+-" and line.strip("+- ")]
    code = sum(
        len(line) <= _MAX_MACHINE_LINE and bool(_CHANGED_CODE.match(line)) for line in changed
    )
    both_signs = len({line[0] for line in changed}) == 2
    return code > 0 and (code == len(changed) or (both_signs and 2 * code >= len(changed)))
