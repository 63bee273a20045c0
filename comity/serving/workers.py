"""The threads that do the runners' work."""

import threading
from collections import deque
from collections.abc import Callable

Batch = Callable[[], None]
Queue = Callable[[int], Batch | None]
"""Gives some of its waiting work, leaving a share for that many free workers."""


class WorkerPool:
    """One single-threaded inference worker for each core, shared by the runners of a process.

    A runner that is busy alone gets every core, and busy runners are served round robin.
    Queues keep their state under `lock`, and call `wake` while holding it.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self.lock = threading.Condition()
        self._queues: deque[Queue] = deque()
        self._free = count
        self._closed = False
        self._threads = [
            threading.Thread(target=self._work, name=f"worker-{number}", daemon=True)
            for number in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def add(self, queue: Queue) -> None:
        """Serve one more queue."""
        with self.lock:
            self._queues.append(queue)

    def wake(self) -> None:
        """Say that there is work."""
        self.lock.notify()

    def close(self) -> None:
        """Finish the batches in progress, and take no more."""
        with self.lock:
            self._closed = True
            self.lock.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while batch := self._wait_for_batch():
            batch()
            del batch  # An idle worker must not keep a request's texts.
            with self.lock:
                self._free += 1

    def _wait_for_batch(self) -> Batch | None:
        with self.lock:
            while not self._closed:
                for _ in range(len(self._queues)):
                    self._queues.rotate(-1)
                    if batch := self._queues[-1](self._free):
                        self._free -= 1
                        self.wake()
                        return batch
                self.lock.wait()
        return None
