"""Whose work the current task is doing. Queues and memory are shared fairly between callers.

A caller is the name of an API key, or one of the three names below.
"""

import re
from contextvars import ContextVar

UNAUTHENTICATED = "unauthenticated"
"""A request whose key or signature is wrong, or has not been checked yet."""
ANONYMOUS = "anonymous"
"""Every caller of a service that has no keys."""
WEBHOOKS = "webhooks"
RESERVED_NAMES = (UNAUTHENTICATED, ANONYMOUS, WEBHOOKS)
VALID_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)

current_caller: ContextVar[str] = ContextVar("current_caller", default=UNAUTHENTICATED)
called_host: ContextVar[str] = ContextVar("called_host", default="localhost")
"""The request's `Host` header."""


def mark_as_webhook() -> None:
    """Count the rest of this task, and the tasks that it starts, as a verified webhook's work."""
    current_caller.set(WEBHOOKS)
