"""Synonyms from WordNet's database files.

NLTK's reader is not used: it needs files that Debian's package leaves out.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from comity.errors import BadInput

# WordNet's rules for finding the base form of a regular inflection.
_ENDINGS = {
    "noun": ("s>", "ses>s", "xes>x", "zes>z", "ches>ch", "shes>sh", "men>man", "ies>y"),
    "verb": ("s>", "ies>y", "es>", "ed>e", "ed>", "ing>e", "ing>"),
    "adj": ("er>", "est>", "er>e", "est>e"),
    "adv": (),
}
_ADJECTIVE_POSITION = re.compile(r"\(\w+\)$")


class WordNet:
    """One folder of `index.*`, `data.*` and `*.exc` files."""

    def __init__(self, folder: Path) -> None:
        try:
            self._data = {part: (folder / f"data.{part}").read_bytes() for part in _ENDINGS}
            self._index = {part: _by_word(folder / f"index.{part}") for part in _ENDINGS}
            self._irregular = {part: _by_word(folder / f"{part}.exc") for part in _ENDINGS}
        except OSError as error:
            raise BadInput(
                f"EDA needs WordNet, but {error.filename} cannot be read. Install Debian's "
                "wordnet-base, or set WNSEARCHDIR to WordNet's dict folder"
            ) from error
        self.synonyms = cache(self._synonyms)

    def _synonyms(self, word: str) -> list[str]:
        """The other words of every sense of a lower-case word, in alphabetical order."""
        found: set[str] = set()
        own = {word}
        for part in _ENDINGS:
            for base in self._base_forms(word, part):
                if entry := self._index[part].get(base, "").split():
                    own.add(base)
                    for offset in entry[-int(entry[1]) :]:
                        found.update(self._lemmas(part, int(offset)))
        return sorted(found - own)

    def _base_forms(self, word: str, part: str) -> Iterator[str]:
        yield word
        yield from self._irregular[part].get(word, "").split()
        for rule in _ENDINGS[part]:
            ending, replacement = rule.split(">")
            if word.endswith(ending):
                yield word.removesuffix(ending) + replacement

    def _lemmas(self, part: str, offset: int) -> Iterator[str]:
        data = self._data[part]
        fields = data[offset : data.index(b"\n", offset)].decode("latin-1").split()
        for lemma in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
            yield _ADJECTIVE_POSITION.sub("", lemma).replace("_", " ").lower()


_opened = cache(WordNet)


def installed_wordnet() -> WordNet:
    """The one that WordNet's own variable names, or else Debian's."""
    return _opened(Path(os.environ.get("WNSEARCHDIR") or "/usr/share/wordnet"))


def _by_word(path: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in path.read_text("latin-1").splitlines())
    return {word: rest for word, _, rest in lines if word}
