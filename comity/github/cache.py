"""Remembered answers, for conditional requests."""

from collections import OrderedDict
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """A successful answer. Before `fresh_until` (monotonic) GitHub asks not to be polled again."""

    body: bytes
    next_url: str | None
    etag: str | None
    fresh_until: float


class AnswerCache:
    """The most recently used answers, by exact URL, within a budget of bytes."""

    # Roughly what an entry costs apart from its body, so that tiny answers are bounded too.
    _ENTRY_BYTES = 1024

    def __init__(self, max_bytes: int = 16 * 2**20) -> None:
        self._answers: OrderedDict[str, Answer] = OrderedDict()
        self._free_bytes = max_bytes

    def get(self, url: str) -> Answer | None:
        if url in self._answers:
            self._answers.move_to_end(url)
        return self._answers.get(url)

    def put(self, url: str, answer: Answer) -> None:
        if url in self._answers:
            self._drop(url)
        self._answers[url] = answer
        self._free_bytes -= len(answer.body) + self._ENTRY_BYTES
        while self._free_bytes < 0:
            self._drop(next(iter(self._answers)))

    def _drop(self, url: str) -> None:
        self._free_bytes += len(self._answers.pop(url).body) + self._ENTRY_BYTES
