"""The threads that prepare long texts and combine their scores, which can take seconds each."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

# The work holds the GIL, so more threads would only slow the event loop.
_THREADS = 3


class LongTextThreads:
    """Callers take turns, and each has one thread at most, so none waits for another's backlog."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(_THREADS, "long-texts")
        self._lock = threading.Lock()
        self._tasks: dict[str, deque[Callable[[], None]]] = {}

    def submit(self, caller: str, task: Callable[[], None]) -> None:
        """Run a task that raises nothing, after that caller's earlier ones."""
        with self._lock:
            if caller not in self._tasks:
                self._tasks[caller] = deque()
                self._executor.submit(self._run_next, caller)
            self._tasks[caller].append(task)

    def close(self) -> None:
        """Finish the tasks in progress, and drop the rest."""
        self._executor.shutdown(cancel_futures=True)

    def _run_next(self, caller: str) -> None:
        with self._lock:
            task = self._tasks[caller].popleft()
        try:
            task()
        finally:
            with self._lock, suppress(RuntimeError):  # A closed executor takes no more.
                if self._tasks[caller]:
                    self._executor.submit(self._run_next, caller)
                else:
                    del self._tasks[caller]
