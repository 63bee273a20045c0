"""Preparing a text and identifying its languages once, for all the models that read it."""

import threading
from typing import Any, NamedTuple

from comity.text.language import Languages, identify
from comity.text.prose import Prose, prepare
from comity.text.set_aside import set_aside


class Passages(NamedTuple):
    """Sentences, and the language of each."""

    prose: Prose
    languages: Languages


class Prepared(NamedTuple):
    """A comment's own prose, and the words in its quotations, code and logs."""

    own: Passages
    quoted: Passages


class Comment(str):
    """A text that keeps what was made of it, so that each runner in a process finds it ready.

    There is no cache to bound or to empty: all of it goes with the request that holds the text.
    """

    def __init__(self, _: str) -> None:
        self._lock = threading.Lock()
        self._prepared: dict[tuple[int, bool], Prepared] = {}
        self.shared: dict[tuple[int, ...], Any] = {}
        """By their token ids, the pieces that one encoder reads for all the runners."""

    def prepared(self, version: int, *, multilingual: bool = False) -> Prepared:
        """The arguments are those of `prepare`."""
        key = version, multilingual and version == 2
        with self._lock:
            if key not in self._prepared:
                text = str(self)
                own = prepare(text, version, multilingual=multilingual)
                quoted = set_aside(text, own)
                self._prepared[key] = Prepared(
                    Passages(own, identify(own.sentence_texts())),
                    Passages(quoted, identify(quoted.sentence_texts(), among_code=True)),
                )
            return self._prepared[key]
