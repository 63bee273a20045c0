"""SIGTERM in a container."""

import os
import signal
import threading


def exit_on_sigterm_as_pid_1() -> None:
    """The kernel drops a signal to PID 1 that has no handler, where any other process would end.

    A server replaces this handler with its own once it has something to drain.
    """
    unhandled = not callable(signal.getsignal(signal.SIGTERM))
    if os.getpid() == 1 and unhandled and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
