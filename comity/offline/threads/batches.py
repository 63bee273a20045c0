"""Assessing any number of threads, a few at a time."""

from collections.abc import Callable, Iterator, Sequence

from comity.api.threads import ThreadsResponse
from comity.errors import ComityError, TooLarge
from comity.offline.threads.attention import PARTIAL, Assessed
from comity.offline.threads.sources.discussion import Discussion

Assess = Callable[[Sequence[Discussion]], ThreadsResponse]

# Enough to fill the models' batches, and little enough for a progress bar to move.
_BATCH_MESSAGES = 200


def assess_in_batches(
    threads: Sequence[Discussion], assess: Assess, on_failure: Callable[[ComityError], None]
) -> Iterator[tuple[list[Assessed], dict[str, str]]]:
    """Answers in order, with the models' versions. A thread that a service finds too large is
    left out and given to `on_failure`, so that it does not cost the others their answers."""
    batch: list[Discussion] = []
    messages = 0
    for index, thread in enumerate(threads, 1):
        batch.append(thread)
        messages += len(thread.messages)
        if messages >= _BATCH_MESSAGES or index == len(threads):
            yield from _assess(batch, assess, on_failure)
            batch, messages = [], 0


def _assess(
    batch: Sequence[Discussion], assess: Assess, on_failure: Callable[[ComityError], None]
) -> Iterator[tuple[list[Assessed], dict[str, str]]]:
    try:
        response = assess(batch)
    except TooLarge as error:
        if len(batch) == 1:
            advice = "assess it without --url"
            on_failure(TooLarge(f"thread {batch[0].id} is left out ({error.message}); {advice}"))
            return
        for thread in batch:
            yield from _assess([thread], assess, on_failure)
    else:
        pairs = list(zip(batch, response["results"], strict=True))
        for thread, result in pairs:
            if thread.partial:
                result["warnings"].append(PARTIAL)
        yield [Assessed(thread, result) for thread, result in pairs], response["models"]
