"""What `analyze` and `threads` score with, and scoring any amount of input a batch at a time."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from comity.errors import BadInput, ComityError, InferenceFailed, TooLarge

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class _LocalModels:
    """Answers as a `Client` does, from models in this process."""

    def __init__(self, folder: str | Path | None, **options: Any) -> None:
        from comity.detectors.analyzer import Analyzer

        self._folder, self._analyzer = folder, Analyzer(folder, **options)
        self._assessor: Any = None
        self.analyze = self._analyzer.analyze

    def threads(self, threads: Any, **asked: Any) -> Any:
        from comity.threads import ThreadAssessor, ThreadsRequest

        self._assessor = self._assessor or ThreadAssessor(self._folder)
        request = ThreadsRequest(threads=threads, **asked)
        return self._assessor.assess_locally(request, self._analyzer)


def open_scorer(
    stack: ExitStack, url: str | None, api_key: str | None, models: Path | None, **options: Any
) -> Any:
    """A service's client, or else local models with `options`. `--models` beats `COMITY_URL`."""
    if url is not None and not url.strip():
        raise BadInput("--url is empty; give the service's address, or leave the option out")
    if url and models:
        raise BadInput("give --url or --models, not both: a service uses its own models")
    if not models and (url := url or os.environ.get("COMITY_URL")):
        from comity.client import Client

        return stack.enter_context(Client(url, api_key=api_key))
    return _LocalModels(models or os.environ.get("COMITY_MODELS") or None, **options)


def in_batches(
    items: Iterable[Item],
    share: Callable[[Item], float],
    score: Callable[[list[Item]], list[Answer]],
) -> Iterator[tuple[Item, Answer | ComityError]]:
    """Each item in order, with its answer. `share` is the part of a batch that an item fills.

    An item that is too large, or that a model fails on, gets its error and costs no other item.
    """

    def answers(batch: list[Item]) -> list[Answer | ComityError]:
        try:
            return [*score(batch)] if batch else []
        except (InferenceFailed, TooLarge) as error:
            if len(batch) > 1:
                return answers(batch[: len(batch) // 2]) + answers(batch[len(batch) // 2 :])
            return [error]

    batch, filled = [], 0.0
    for item in items:
        batch.append(item)
        if (filled := filled + share(item)) >= 1:
            yield from zip(batch, answers(batch), strict=True)
            batch, filled = [], 0.0
    yield from zip(batch, answers(batch), strict=True)


def progress_bar(*, wanted: bool = True) -> Progress:
    """It shows only on a terminal, and leaves no line behind."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console, hidden = Console(stderr=True), not (wanted and sys.stderr.isatty())
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    )


def job() -> ExitStack:
    """A stack for what a command opens, which unwinds on SIGTERM too.

    A cancelled CI job must leave no draft of its output, and no copy of its input.
    """
    stack = ExitStack()
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    stack.callback(signal.signal, signal.SIGTERM, before)
    return stack
