"""Keeping exit code 1 for `--fail-on`. Python, Typer and Rich would use it for failures too."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

_CLOSED_PIPE = 141
"""What a shell reports for a program that SIGPIPE ended, as `head` ends most of them."""


@contextmanager
def failures_exit_with(code: int) -> Iterator[None]:
    """An unexpected error exits with `code`, and a closed pipe with 141."""
    try:
        yield
    except (Exception, SystemExit) as error:
        # Typer and Rich catch a closed pipe themselves, and exit with 1 while handling it.
        cause = error.__context__ if isinstance(error, SystemExit) else error
        if isinstance(cause, BrokenPipeError):
            # Python flushes both streams as it ends, which would fail again.
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            sys.exit(_CLOSED_PIPE)
        if isinstance(error, SystemExit):
            raise
        if isinstance(error, MemoryError):
            print("error: out of memory; split the input into smaller files", file=sys.stderr)
        else:
            traceback.print_exc()
        sys.exit(code)
