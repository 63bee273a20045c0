"""Where work runs that is too small or too long for the workers' batches."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

# Requests that arrive meanwhile wait this long at most, plus the time of one short text.
_LOOP_S_PER_TURN = 0.02
# The work holds the GIL, so more threads would only slow the event loop.
_THREADS = 3


class LoopAllowance:
    """The time that the event loop may spend on short texts before it reads its sockets again."""

    def __init__(self) -> None:
        self._spent_s = 0.0

    @property
    def is_left(self) -> bool:
        """Whether one more text may be prepared in this turn of the loop."""
        return self._spent_s < _LOOP_S_PER_TURN

    def spend(self, seconds: float) -> None:
        """Count work that was done on the loop."""
        if not self._spent_s:
            asyncio.get_running_loop().call_soon(self._renew)
        self._spent_s += seconds

    def _renew(self) -> None:
        self._spent_s = 0.0


class LongWorkThreads:
    """Threads for Python work that can take seconds, such as preparing a long text.

    Owners take turns, and each has one thread at most, so none waits for another's backlog.
    """

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(_THREADS, "long-work")
        self._lock = threading.Lock()
        self._tasks: dict[str, deque[Callable[[], None]]] = {}

    def submit(self, owner: str, task: Callable[..., None], *arguments: object) -> None:
        """Run a task that raises nothing, after that owner's earlier ones."""
        with self._lock:
            if owner not in self._tasks:
                self._tasks[owner] = deque()
                self._executor.submit(self._run_next, owner)
            self._tasks[owner].append(partial(task, *arguments))

    def close(self) -> None:
        """Finish the tasks in progress, and drop the rest."""
        self._executor.shutdown(cancel_futures=True)

    def _run_next(self, owner: str) -> None:
        with self._lock:
            task = self._tasks[owner].popleft()
        try:
            task()
        finally:
            with self._lock, suppress(RuntimeError):  # A closed executor takes no more.
                if self._tasks[owner]:
                    self._executor.submit(self._run_next, owner)
                else:
                    del self._tasks[owner]
