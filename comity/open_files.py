"""The limit on open files, whose usual 1,024 is too few for a busy server or load generator."""

import sys
from contextlib import suppress

_WANTED = 65_536


def raise_open_file_limit() -> None:
    """Raise this process's limit as far as the system allows. Its children inherit it."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
        if 0 <= soft < most:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
